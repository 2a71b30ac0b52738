//! A command line as plain words, for a caller that decides what may run.

use crate::syntax::{self, Item, Joint, Node};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlainCommand {
    /// Without their quotes.
    pub words: Vec<String>,
    /// The operator after it: `;`, `&&`, `||` or `|`.
    pub joint: &'static str,
}

/// `None` for a line with an expansion, a group, a background job, or a redirection of anything but its errors.
///
/// The parser forgives malformed input, so run what is built from the words, and never the line itself.
pub fn plain_commands(line: &str) -> Option<Vec<PlainCommand>> {
    syntax::parse(line)?.iter().map(plain).collect()
}

fn plain(item: &Item) -> Option<PlainCommand> {
    let Node::Simple(simple) = &item.node else { return None };
    let joint = match item.joint {
        Joint::Sequence => ";",
        Joint::And => "&&",
        Joint::Or => "||",
        Joint::Pipe => "|",
        Joint::Background => return None,
    };
    let is_plain = simple.substitutions.is_empty()
        && simple.heredoc.is_none()
        && !simple.words.iter().any(|word| word.contains(['$', '`']))
        && item.redirects.iter().all(|to| matches!((to.operator, &*to.target), ("2>&", "1") | ("2>", "/dev/null")));
    is_plain.then(|| PlainCommand { words: simple.words.iter().map(|word| word.to_string()).collect(), joint })
}
