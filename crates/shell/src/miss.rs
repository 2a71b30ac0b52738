//! Exit code 1 as an answer: no match, no such file, the files differ.

use crate::Call;
use crate::command::args::{is_assignment, is_one_of, program_name};
use crate::syntax::{self, Item, Joint, Node};

const SEARCHES: &str = "grep egrep fgrep rg ag ack pgrep lsof test [ [[ which type diff cmp";
const GIT_SEARCHES: &str = "grep diff check-ignore merge-base";
/// Commands that lead up to a search or report on it, and are not what failed.
const COMPANIONS: &str = "cd echo printf pwd";

/// Whether the call's exit code is that of a search which found nothing.
pub fn is_miss(call: Call) -> bool {
    let Some(items) = syntax::parse(call.command).filter(|_| call.exit == Some(1)) else { return false };
    // The code is that of the last stage of some pipeline in the closing `&&` chain.
    let stages = items.iter().rev().filter(|item| item.joint != Joint::Pipe).enumerate();
    let chain = stages.take_while(|(index, item)| *index == 0 || item.joint == Joint::And);
    let commands: Vec<_> = chain.map(|(_, item)| words(item)).collect();
    let is_companion = |words: &[&str]| words.first().is_some_and(|program| is_one_of(program, COMPANIONS));
    commands.iter().any(|words| is_search(words))
        && commands.iter().all(|words| is_search(words) || is_companion(words))
}

fn words<'a>(item: &'a Item) -> Vec<&'a str> {
    let Node::Simple(simple) = &item.node else { return Vec::new() };
    simple.words.iter().map(AsRef::as_ref).skip_while(|word| is_assignment(word)).collect()
}

fn is_search(words: &[&str]) -> bool {
    match words {
        ["command", "-v" | "-V", ..] => true,
        ["git", verb, ..] => is_one_of(verb, GIT_SEARCHES),
        [path, ..] => !path.starts_with('.') && is_one_of(program_name(path), SEARCHES),
        [] => false,
    }
}
