//! What people type, as FTS5 expressions. Only folded words reach FTS5, so no input is a syntax error there.

use crate::{Error, Result, words};

const MAX_CHARACTERS: usize = 1000;
const MAX_TERMS: usize = 64;
const QUOTES: [char; 3] = ['"', '“', '”'];

/// Words that follow each other.
#[derive(Debug, Clone, PartialEq)]
pub struct Phrase {
    pub words: Vec<String>,
    /// The last word may go on.
    pub is_prefix: bool,
}

/// A parsed search: every term is needed, and any one of a term's phrases meets it.
#[derive(Debug, Clone, PartialEq)]
pub struct Query {
    pub(crate) terms: Vec<Vec<Phrase>>,
}

/// A run of text without spaces, or between quotes.
struct Item<'a> {
    text: &'a str,
    is_quoted: bool,
    is_prefix: bool,
}

impl Query {
    /// Quotes, a final `*`, and `OR` or `AND` between two terms have a meaning. All else is text, because people paste
    /// `--force` and `NOT NULL`.
    pub fn parse(text: &str) -> Result<Self> {
        if text.chars().count() > MAX_CHARACTERS {
            return Err(Error::Query(format!("The search is over {MAX_CHARACTERS} characters long. Shorten it.")));
        }
        let items: Vec<_> = items(text).filter(|item| !item.phrases().is_empty()).collect();
        let mut terms: Vec<Vec<Phrase>> = Vec::new();
        let mut operator = None;
        for (index, item) in items.iter().enumerate() {
            let is_between = index > 0 && index + 1 < items.len() && operator.is_none();
            if is_between && !item.is_quoted && !item.is_prefix && matches!(item.text, "OR" | "AND") {
                operator = Some(item.text);
                continue;
            }
            match (operator.take(), terms.last_mut()) {
                (Some("OR"), Some(term)) => term.extend(item.phrases()),
                _ => terms.push(item.phrases()),
            }
        }
        match terms.len() {
            0 => Err(Error::Query("The search has no letters or digits. Give at least one word.".into())),
            1..=MAX_TERMS => Ok(Self { terms }),
            _ => Err(Error::Query(format!("The search has over {MAX_TERMS} terms. Shorten it, or put it in quotes."))),
        }
    }

    /// One expression for each term.
    pub fn expressions(&self) -> Vec<String> {
        let phrase =
            |phrase: &Phrase| format!("\"{}\"{}", phrase.words.join(" "), if phrase.is_prefix { "*" } else { "" });
        self.terms
            .iter()
            .map(|term| format!("({})", term.iter().map(phrase).collect::<Vec<_>>().join(" OR ")))
            .collect()
    }
}

impl Item<'_> {
    fn phrases(&self) -> Vec<Phrase> {
        let spelled: Vec<_> = words::spans(self.text).map(|span| &self.text[span]).collect();
        let mut spellings = vec![spelled.clone()];
        // So that `parseConfig` finds `parseConfigFile` and `parse_config`.
        if let ([word], false) = (&spelled[..], self.is_quoted) {
            spellings.push(words::humps(word).into_iter().map(|span| &word[span]).collect());
        }
        let fold =
            |spelling: Vec<&str>| spelling.into_iter().map(words::fold).filter(|word| !word.is_empty()).collect();
        let phrases = spellings.into_iter().map(|spelling| Phrase { words: fold(spelling), is_prefix: self.is_prefix });
        phrases.filter(|phrase| !phrase.words.is_empty()).collect()
    }
}

/// A quote that is never closed, or stands inside a word, is mere punctuation.
fn items(mut rest: &str) -> impl Iterator<Item = Item<'_>> {
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        if let Some((text, after)) = rest.strip_prefix(QUOTES).and_then(|inside| inside.split_once(QUOTES)) {
            rest = after;
            return Some(Item { text, is_quoted: true, is_prefix: after.starts_with('*') });
        }
        let text = rest.split_whitespace().next()?;
        rest = &rest[text.len()..];
        Some(Item { text, is_quoted: false, is_prefix: text.ends_with('*') })
    })
}
