//! Removes credentials from text before it is stored or shown.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Serialize;
use serde_json::Value;

const REPLACEMENT: &[u8] = b"${keep}[redacted]${after}";

/// A pattern is compiled only once a text holds one of its cues, as a hook pays for that at every stop.
struct Shape {
    cues: &'static [&'static str],
    pattern: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

const fn shape(cues: &'static [&'static str], pattern: &'static str) -> Shape {
    Shape { cues, pattern, compiled: OnceLock::new() }
}

static SHAPES: [Shape; 9] = [
    shape(&["private key"], r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)"),
    shape(
        &["sk-", "k_live_", "k_test_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox"],
        r"\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-)[\w-]{16,}",
    ),
    shape(
        &["akia", "asia", "aiza", "npm_", "hf_", "eyj"],
        r"\b(?:A[KS]IA[0-9A-Z]{16}\b|AIza[\w-]{30,}|(?:npm|hf)_[A-Za-z0-9]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)",
    ),
    shape(&[":aa", "%3aaa"], r"[0-9]{6,}(?::|%3[Aa])AA[\w-]{30,}"),
    shape(&["/bot"], r"(?<keep>/bot)[0-9]+(?::|%3[Aa])[\w-]{16,}"),
    shape(
        &["notification_uuid", "/start "],
        r#"(?i)(?<keep>notification_uuid["']?[ \t]*[=:][ \t]*["']?|/start +)[0-9a-f-]{32,36}"#,
    ),
    shape(&["@"], r"(?<keep>://[^\s:/@]*:)[^\s/@]+(?<after>@)"),
    shape(&["bearer ", "authorization"], r"(?i)(?<keep>\bbearer +|authorization: *(?:basic|token) +)[\w.~+/=-]{8,}"),
    shape(
        &["key", "token", "secret", "passw", "_pass"],
        r#"(?ix)(?<keep>(?:(?:api|access|secret|private|anon|role)[_-]?key|token|secret|passw(?:or)?d|(?-i:_PASS))(?:["']|\*\*)?[\ \t]*[=:](?:\*\*)?[\ \t]*["']?
            |--(?:api-key|token|password)\ +["']?)[^\s"'&;,$\[][^\s"'&;,]{5,}"#,
    ),
];

/// Recognises well-known token formats and values labelled as secrets. A bare, unlabelled password is beyond it.
pub fn redact(text: &str) -> Cow<'_, str> {
    let lowered = text.to_ascii_lowercase();
    let mut result = Cow::Borrowed(text);
    for shape in SHAPES.iter().filter(|shape| shape.cues.iter().any(|cue| lowered.contains(cue))) {
        let compile = || RegexBuilder::new(shape.pattern).unicode(false).build().ok();
        let Some(pattern) = shape.compiled.get_or_init(compile) else { continue };
        if let Cow::Owned(bytes) = pattern.replace_all(result.as_bytes(), REPLACEMENT) {
            result = Cow::Owned(String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    result
}

/// An address without its user, password, query and fragment, any of which may be a key.
pub fn bare_address(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let rest = rest.rsplit('@').next().unwrap_or_default().split(['?', '#']).next().unwrap_or_default();
    redact(format!("{scheme}://{rest}").trim_start_matches("://")).into_owned()
}

/// The value as JSON, with every string in it redacted.
pub fn redacted_json(value: &impl Serialize) -> serde_json::Result<String> {
    cleaned_json(value, false)
}

/// As [`redacted_json`], with the long input and output of tools cut to their two ends. What people said stays whole.
pub fn abridged_json(value: &impl Serialize) -> serde_json::Result<String> {
    cleaned_json(value, true)
}

fn cleaned_json(value: &impl Serialize, cuts_tool_text: bool) -> serde_json::Result<String> {
    let mut value = serde_json::to_value(value)?;
    clean(&mut value, cuts_tool_text, false);
    Ok(value.to_string())
}

fn clean(value: &mut Value, cuts_tool_text: bool, is_tool_text: bool) {
    match value {
        Value::String(text) if cuts_tool_text && is_tool_text => *text = ends(&redact(text)),
        Value::String(text) => *text = redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| clean(item, cuts_tool_text, is_tool_text)),
        Value::Object(fields) => {
            for (name, field) in fields {
                if field.is_string() && names_a_secret(name) {
                    *field = "[redacted]".into();
                }
                clean(field, cuts_tool_text, is_tool_text || name == "input" || name == "output");
            }
        }
        _ => {}
    }
}

pub fn names_a_secret(name: &str) -> bool {
    const ENDINGS: [&str; 9] =
        ["apikey", "accesskey", "secretkey", "privatekey", "token", "secret", "password", "passwd", "authorization"];
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn ends(text: &str) -> String {
    const KEPT_AT_EACH_END: usize = 2000;
    let head = text.floor_char_boundary(KEPT_AT_EACH_END);
    let tail = text.ceil_char_boundary(text.len().saturating_sub(KEPT_AT_EACH_END));
    match tail.checked_sub(head).filter(|cut| *cut > KEPT_AT_EACH_END) {
        Some(cut) => format!("{}\n[{cut} chars omitted]\n{}", &text[..head], &text[tail..]),
        None => text.to_owned(),
    }
}
