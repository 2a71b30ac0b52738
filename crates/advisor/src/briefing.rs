//! The session as the advisor reads it.
//!
//! A step reads the same however old it is, and old steps go half a briefing at a time. So one briefing mostly starts
//! with the one before it, and a provider can serve that part from its cache.

use std::borrow::Cow;

use followthrough_runtime::secrets;
use followthrough_shell::without_escapes;
use followthrough_transcript::{Step, ToolCall, ToolStatus};

const GAP: &str = "<gap>Steps are left out here.</gap>\n";
const TAGS: [&str; 8] = ["session>", "user>", "agent>", "notice>", "call>", "result>", "outcome>", "gap>"];
/// What a text takes beyond itself: its tags, and a note of a cut.
const FRAME_BYTES: usize = 24;
/// As shares of the briefing: the longest message, the longest input or result, and all requests that are never dropped.
const MESSAGE_SHARE: usize = 8;
const TOOL_SHARE: usize = 24;
const REQUESTS_SHARE: usize = 4;

pub struct Briefing {
    pub text: String,
    /// What is missing from it, in words.
    pub cuts: Option<String>,
}

/// One text of a step, before secrets are removed from it.
struct Piece<'a> {
    tag: &'static str,
    text: Cow<'a, str>,
    limit: usize,
}

/// `None` when the session holds nothing to read.
pub fn write(steps: &[Step], limit: usize) -> Option<Briefing> {
    let blocks: Vec<_> = steps.iter().map(|step| pieces(step, limit)).collect();
    let size = |block: &Vec<Piece>| block.iter().map(|piece| piece.text.len().min(piece.limit) + FRAME_BYTES).sum();
    let sizes: Vec<usize> = blocks.iter().map(size).collect();
    let total = Some(sizes.iter().sum::<usize>()).filter(|total| *total > 0)?;
    let mut to_drop = total.saturating_sub(limit).next_multiple_of(limit / 2);
    let first_kept_request = first_kept_request(steps, &sizes, limit / REQUESTS_SHARE);

    let (mut text, mut dropped, mut shortened) = ("<session>\n".to_owned(), 0, 0);
    for (index, (step, block)) in steps.iter().zip(&blocks).enumerate() {
        let is_kept_request = matches!(step, Step::Human(_)) && index >= first_kept_request;
        let is_dropped = to_drop > 0 && !block.is_empty() && !is_kept_request;
        if is_dropped {
            (to_drop, dropped) = (to_drop.saturating_sub(sizes[index]), dropped + 1);
        } else {
            shortened += block.iter().filter(|piece| piece.text.len() > piece.limit).count();
            text.extend(block.iter().map(Piece::written));
        }
        if (is_dropped || *step == Step::Gap) && !text.ends_with(GAP) {
            text.push_str(GAP);
        }
    }
    text.push_str("</session>\n");
    let count = blocks.iter().filter(|block| !block.is_empty()).count();
    let cuts = [
        (dropped > 0).then(|| format!("the oldest {dropped} of {count} steps left out")),
        (shortened > 0).then(|| format!("{shortened} long text{} shortened", if shortened == 1 { "" } else { "s" })),
        steps.contains(&Step::Gap).then(|| "some earlier work not shown".to_owned()),
    ];
    let cuts = cuts.into_iter().flatten().reduce(|all, cut| format!("{all}, {cut}"));
    Some(Briefing { text, cuts })
}

/// Calls on their own, as the transcript may not have their results yet.
pub fn calls<'a>(calls: impl IntoIterator<Item = &'a ToolCall>, limit: usize) -> String {
    calls.into_iter().flat_map(|call| call_pieces(call, limit / TOOL_SHARE)).map(|piece| piece.written()).collect()
}

/// The newest requests stay whatever else goes, as many as fit in `room`.
fn first_kept_request(steps: &[Step], sizes: &[usize], mut room: usize) -> usize {
    let requests = steps.iter().enumerate().rev().filter(|(_, step)| matches!(step, Step::Human(_)));
    let fitting = requests.map_while(|(index, _)| room.checked_sub(sizes[index]).map(|left| (room = left, index).1));
    fitting.last().unwrap_or(steps.len())
}

fn pieces(step: &Step, limit: usize) -> Vec<Piece<'_>> {
    let (tag, text, share) = match step {
        Step::Human(text) => ("user", text, MESSAGE_SHARE),
        Step::Assistant(text) => ("agent", text, MESSAGE_SHARE),
        Step::Notice(text) | Step::Feedback(text) => ("notice", text, TOOL_SHARE),
        // The call that is being answered.
        Step::Tool(call) if call.status == ToolStatus::Running && crate::is_own(call) => return Vec::new(),
        Step::Tool(call) => return call_pieces(call, limit / TOOL_SHARE),
        Step::FilesChanged(_) | Step::Compaction | Step::Gap => return Vec::new(),
    };
    let piece = Piece { tag, text: text.trim().into(), limit: limit / share };
    if piece.text.is_empty() { Vec::new() } else { vec![piece] }
}

fn call_pieces(call: &ToolCall, limit: usize) -> Vec<Piece<'_>> {
    // As plain lines: JSON's escapes would hide a secret from `redact`.
    let fields = call.input.as_object().into_iter().flatten().map(|(name, value)| match value.as_str() {
        Some(text) => format!("\n{name}: {text}"),
        None => format!("\n{name}: {}", secrets::redacted_json(value).unwrap_or_default()),
    });
    let outcome = match (call.status, call.exit) {
        (ToolStatus::Completed, None) => String::new(),
        (ToolStatus::Completed, Some(code)) => format!("exit code {code}"),
        (ToolStatus::Failed, _) => "failed".to_owned(),
        (ToolStatus::Refused, _) => "refused or interrupted".to_owned(),
        (ToolStatus::Running, _) => "no result yet".to_owned(),
    };
    let request = format!("{}{}", call.name, fields.collect::<String>());
    let texts = [("call", request.into()), ("outcome", outcome.into()), ("result", Cow::from(call.output.trim()))];
    texts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(tag, text)| Piece { tag, text, limit }).collect()
}

impl Piece<'_> {
    fn written(&self) -> String {
        let mut text = secrets::redact(&without_escapes(&self.text)).into_owned();
        // Quoted output must not pass for the user's words.
        if text.contains('<') {
            for opening in TAGS.iter().flat_map(|tag| [format!("<{tag}"), format!("</{tag}")]) {
                text = text.replace(&opening, &opening.replace('<', "&lt;"));
            }
        }
        format!("<{0}>{1}</{0}>\n", self.tag, ends(&text, self.limit))
    }
}

fn ends(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let kept = limit.saturating_sub(FRAME_BYTES) / 2;
    let (head, tail) = (text.floor_char_boundary(kept), text.ceil_char_boundary(text.len() - kept));
    format!("{}\n[{} bytes cut]\n{}", &text[..head], tail - head, &text[tail..]).into()
}
