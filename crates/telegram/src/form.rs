//! A permission request or a set of questions as messages with buttons, and the answers so far.

use followthrough_runtime::text::{code_block, shortened};
use followthrough_runtime::{Choice, Inquiry, Query, Reply, Subject, secrets};
use serde::{Deserialize, Serialize};

use crate::transport::Button;
use crate::wording::escaped;

/// Leaves room for the heading in one message, so that the buttons stand under all that they approve.
const MAX_TARGET_UNITS: usize = 3000;
const MAX_QUESTIONS: usize = 10;
const MAX_OPTIONS: usize = 30;
const MAX_LABEL_CHARACTERS: usize = 40;
const MAX_TEXT_CHARACTERS: usize = 8000;

pub const SETTLED: &str = "This is settled already, so nothing was sent.";
const SETTLED_ELSEWHERE: &str = "Settled on the computer";
const STALE: &str = "This button does not fit the message.";

/// Holds no secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Form {
    pub inquiry: Inquiry,
    /// What would be approved is shown, all of it and as it is.
    is_shown_whole: bool,
    pages: Vec<Page>,
    /// The reply that has gone to the host.
    pub reply: Option<Reply>,
    /// What each page's buttons say once the host has dealt with the reply.
    endings: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Page {
    chosen: Vec<String>,
    is_done: bool,
}

impl Form {
    /// `scrub` removes the account's own secrets.
    pub fn new(original: &Inquiry, scrub: impl Fn(&str) -> String) -> Self {
        let clean = |text: &String| shortened(&secrets::redact(&scrub(text)), MAX_TEXT_CHARACTERS);
        let (subject, pages, is_shown_whole, fits) = match &original.subject {
            Subject::Permission { tool, targets } => {
                let text = targets.join("\n");
                let shown = shortened(&clean(&text).replace(is_invisible, "\u{fffd}"), MAX_TARGET_UNITS);
                let says_something = !matches!(text.trim(), "" | "*");
                let is_whole = says_something && shown == text && text.encode_utf16().count() <= MAX_TARGET_UNITS;
                (Subject::Permission { tool: clean(tool), targets: vec![shown] }, 1, is_whole, true)
            }
            Subject::Question { questions } => {
                let choice = |it: &Choice| Choice { label: clean(&it.label), description: clean(&it.description) };
                let options = |query: &Query| query.options.iter().take(MAX_OPTIONS).map(choice).collect();
                let query = |it: &Query| Query { text: clean(&it.text), options: options(it), ..it.clone() };
                let shown: Vec<_> = questions.iter().take(MAX_QUESTIONS).map(query).collect();
                let labels = |all: &[Query]| -> Vec<Vec<String>> {
                    all.iter().map(|query| query.options.iter().map(|it| it.label.clone()).collect()).collect()
                };
                let (pages, fits) = (shown.len(), labels(&shown) == labels(questions));
                (Subject::Question { questions: shown }, pages, true, fits)
            }
        };
        let inquiry = Inquiry { id: original.id.clone(), subject, is_answerable: original.is_answerable && fits };
        Self { inquiry, is_shown_whole, pages: vec![Page::default(); pages], reply: None, endings: Vec::new() }
    }

    /// The Markdown of each message.
    pub fn texts(&self) -> Vec<String> {
        let hint = |usual| if self.inquiry.is_answerable { usual } else { "Answer this on your computer." };
        match &self.inquiry.subject {
            Subject::Permission { tool, targets } => {
                let partly = "Not all of it can be shown here, so allow it on your computer.";
                let hint = hint(if self.is_shown_whole { "" } else { partly });
                let tool = escaped(&shortened(tool, 100));
                let targets = targets.concat();
                let block = if targets.trim().is_empty() { String::new() } else { code_block(&targets) };
                vec![format!("🔐 **Permission needed:** {tool}\n\n{block}\n\n{hint}")]
            }
            Subject::Question { questions } => {
                let text = |(index, query): (usize, &Query)| {
                    let count = questions.len();
                    let number = if count > 1 { format!(" {} of {count}", index + 1) } else { String::new() };
                    let options: String = query.options.iter().enumerate().map(option_line).collect();
                    let hint = hint(match (query.allows_multiple, query.allows_free_text) {
                        (true, true) => "Tick any and press Done, or reply in your own words.",
                        (true, false) => "Tick any and press Done.",
                        (false, true) => "You can also reply in your own words.",
                        (false, false) => "",
                    });
                    format!("❓ **Question{number}**\n\n{}\n\n{options}\n{hint}", escaped(&query.text))
                };
                questions.iter().enumerate().map(text).collect()
            }
        }
    }

    /// The page that a press is for is that of its message, so the data names only the action.
    fn buttons(&self, page: usize) -> Vec<Vec<Button>> {
        if !self.inquiry.is_answerable {
            return Vec::new();
        }
        let Some((query, state)) = self.query(page).zip(self.pages.get(page)) else {
            let allow = self.is_shown_whole.then(|| button("Allow once", "allow"));
            return vec![allow.into_iter().chain([button("Refuse", "refuse")]).collect()];
        };
        let option = |(index, choice): (usize, &Choice)| {
            let tick = if state.chosen.contains(&choice.label) { "✓ " } else { "" };
            vec![button(&format!("{tick}{}", shortened(&choice.label, MAX_LABEL_CHARACTERS)), &index.to_string())]
        };
        let done = query.allows_multiple.then(|| button(if state.is_done { "✓ Done" } else { "Done" }, "done"));
        let last_row = done.into_iter().chain([button("Dismiss", "refuse")]).collect();
        query.options.iter().enumerate().map(option).chain([last_row]).collect()
    }

    /// Only what [`Self::buttons`] offers has any effect. Either way, the words are for whoever pressed.
    pub fn press(&mut self, page: usize, data: &str) -> Result<&'static str, &'static str> {
        if !self.buttons(page).iter().flatten().any(|button| button.data == data) {
            return Err(STALE);
        }
        let query = self.query(page).cloned().unwrap_or_default();
        let option = data.parse().ok().and_then(|index: usize| query.options.get(index));
        let state = self.pages.get_mut(page).ok_or(STALE)?;
        match (data, option) {
            ("allow", _) => self.reply = Some(Reply::Allow),
            ("refuse", _) => self.reply = Some(Reply::Refuse),
            (_, None) if state.chosen.is_empty() => return Err("Tick at least one option first."),
            (_, None) => state.is_done = true,
            (_, Some(choice)) if query.allows_multiple => {
                if state.chosen.extract_if(.., |label| *label == choice.label).count() == 0 {
                    state.chosen.push(choice.label.clone());
                }
                state.is_done = false;
                return Ok("Press Done when you have ticked all.");
            }
            (_, Some(choice)) => *state = Page { chosen: vec![choice.label.clone()], is_done: true },
        }
        Ok(self.conclude())
    }

    /// Takes free text for a page, or else for the first that is open. Words never grant a permission.
    pub fn write(&mut self, page: Option<usize>, text: &str) -> Result<&'static str, &'static str> {
        let page = page.or_else(|| self.pages.iter().position(|page| !page.is_done)).unwrap_or_default();
        if !self.inquiry.is_answerable {
            return Err("This can be answered only on your computer, so nothing was sent.");
        }
        let query = self.query(page).ok_or("Words never grant a permission, so nothing was sent. Use the buttons.")?;
        let named = query.options.iter().find(|choice| choice.label.eq_ignore_ascii_case(text.trim()));
        let answer = named.map(|choice| choice.label.clone()).or(query.allows_free_text.then(|| text.to_owned()));
        let answer = answer.ok_or("This question takes only its options, so nothing was sent. Use the buttons.")?;
        *self.pages.get_mut(page).ok_or(STALE)? = Page { chosen: vec![answer], is_done: true };
        Ok(self.conclude())
    }

    /// Keeps only what the buttons are to say, and so forgets the user's words.
    pub fn end(&mut self, was_taken: bool) {
        let ending = |page| if was_taken { self.ending(page) } else { SETTLED_ELSEWHERE.to_owned() };
        self.endings = (0..self.pages.len()).map(ending).collect();
        self.reopen();
    }

    /// For a reply that did not get through.
    pub fn reopen(&mut self) {
        self.reply = None;
        self.pages.fill(Page::default());
    }

    pub fn is_answered(&self) -> bool {
        self.reply.is_some() || !self.endings.is_empty()
    }

    /// The buttons as they should stand. Once there is nothing left to choose, one remains that says why.
    pub fn keyboard(&self, page: usize, is_closed: bool) -> Vec<Vec<Button>> {
        let label = match self.endings.get(page) {
            Some(ending) => ending,
            None if self.reply.is_some() => "Sending…",
            None if is_closed && self.inquiry.is_answerable => SETTLED_ELSEWHERE,
            None => return self.buttons(page),
        };
        vec![vec![button(label, "settled")]]
    }

    fn ending(&self, page: usize) -> String {
        match (&self.reply, &self.inquiry.subject) {
            (Some(Reply::Refuse), Subject::Permission { .. }) => "✗ Refused".to_owned(),
            (Some(Reply::Refuse), _) => "✗ Dismissed".to_owned(),
            (Some(Reply::Answers(answers)), _) => {
                let answer = answers.get(page).map(|chosen| chosen.join(", ")).unwrap_or_default();
                format!("✓ Answered: {}", shortened(&secrets::redact(&answer), MAX_LABEL_CHARACTERS))
            }
            _ => "✓ Allowed".to_owned(),
        }
    }

    fn conclude(&mut self) -> &'static str {
        if self.reply.is_none() && self.pages.iter().all(|page| page.is_done) {
            self.reply = Some(Reply::Answers(self.pages.iter().map(|page| page.chosen.clone()).collect()));
        }
        if self.reply.is_some() { "Sent." } else { "Noted. Answer the other questions too." }
    }

    fn query(&self, page: usize) -> Option<&Query> {
        match &self.inquiry.subject {
            Subject::Question { questions } => questions.get(page),
            Subject::Permission { .. } => None,
        }
    }
}

fn button(label: &str, data: &str) -> Button {
    Button { label: if label.trim().is_empty() { "…" } else { label }.to_owned(), data: data.to_owned() }
}

fn option_line((index, Choice { label, description }): (usize, &Choice)) -> String {
    let detail = if description.is_empty() || description == label { "" } else { description };
    let colon = if detail.is_empty() { "" } else { ": " };
    format!("{}. {}{colon}{}\n", index + 1, escaped(label), escaped(detail))
}

/// Such a character could make a command look like another.
fn is_invisible(character: char) -> bool {
    let is_format = matches!(character, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(character, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
    is_format || (character.is_control() && !matches!(character, '\n' | '\t'))
}
