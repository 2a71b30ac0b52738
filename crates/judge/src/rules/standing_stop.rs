//! What kind of stop it is when nothing sends the agent back.

use followthrough_shell::{CheckKind, Outcome};

use super::{Facts, Signal};
use crate::ledger::Event;
use crate::text::{Phrases, Sentence, excerpt};
use crate::{Finding, Kind};

static WAITING: Phrases = Phrases::new(&[
    "running|working|runs .. background",
    "still running",
    "^ waiting",
    "i'm|i'll|am|still|now|me waiting|wait for|on",
    "i'll|will .. when|once .. done|finishes|finish|completes|complete|back|ready",
]);
static INSTRUCTS_USER: Phrases = Phrases::new(&[
    "^ reply|choose|pick|select",
    "please provide|confirm|choose|share|tell|clarify|paste",
    "which .. prefer",
    "let me know when|once",
]);

pub fn standing_stop(facts: &Facts) -> (Kind, Vec<Finding>) {
    if let Some((rule, sentence)) = need(facts) {
        return (Kind::NeedsUser, vec![Finding::note(rule, excerpt(&sentence.text.replace("**", "")))]);
    }
    let ledger = &facts.ledger;
    let wants_words = facts.request.is_question() || facts.request.is_for_thought();
    let has_worked = ledger.has_output() || !wants_words && (ledger.has_unknown_effects() || !ledger.checks.is_empty());
    if has_worked && !hides_failure(facts) {
        (Kind::Complete, proof(facts).map(|proof| Finding::note("verified", proof)).into_iter().collect())
    } else {
        (Kind::Answered, Vec::new())
    }
}

/// Whatever lets such a stop stand, it must not be announced as complete.
fn hides_failure(facts: &Facts) -> bool {
    let has_failed = |kind| {
        let standing = facts.ledger.standing(kind);
        standing.is_current
            && !standing.may_have_run
            && standing.last.is_some_and(|check| check.outcome == Outcome::Fail)
    };
    [CheckKind::Test, CheckKind::Build, CheckKind::Lint].into_iter().any(has_failed) && !facts.reply.hints_at_failure()
}

fn need<'a>(facts: &'a Facts) -> Option<(&'static str, &'a Sentence)> {
    let reply = &facts.reply;
    let is_answer = facts.request.is_question() || facts.request.is_for_thought();
    let decision = || {
        let is_open = !(facts.ledger.has_output() || is_answer && reply.offer().is_some());
        let is_held = facts.request.hold().is_some() || !facts.ledger.open_todos.is_empty();
        let question = reply.closing_question();
        let question =
            question.or_else(|| reply.closing().iter().find(|sentence| INSTRUCTS_USER.is_in(&sentence.words)));
        question.filter(|_| is_open || is_held || reply.offer().is_none() || facts.rules().require_sign_off())
    };
    // An answer may describe any obstacle, but a request can ask for words and a change at once.
    let can_be_blocked = !is_answer || facts.goal().is_some() || facts.request.change_order().is_some();
    (facts.blocker().filter(|_| can_be_blocked).map(|sentence| ("blocked", sentence)))
        .or_else(|| Some(("needs_consent", reply.consent_question().filter(|_| !is_answer || facts.goal().is_some())?)))
        .or_else(|| Some(("waiting", awaited_work(facts)?)))
        .or_else(|| Some(("needs_decision", decision()?)))
}

/// The sentence that says that the agent is waiting for work that it started.
pub fn awaited_work<'a>(facts: &'a Facts) -> Option<&'a Sentence> {
    let may_be_running =
        facts.ledger.has_pending_job || facts.ledger.current().iter().any(|event| matches!(event, Event::Unseen));
    facts.reply.closing().iter().find(|sentence| may_be_running && WAITING.is_in(&sentence.words))
}

/// The best evidence that the work is done.
fn proof(facts: &Facts) -> Option<String> {
    let ledger = &facts.ledger;
    let passed = [CheckKind::Test, CheckKind::Build, CheckKind::Lint, CheckKind::Ci].into_iter().find_map(|kind| {
        let standing = ledger.standing(kind);
        standing.fresh_pass().filter(|_| standing.is_current)
    });
    if let Some(check) = passed {
        let when = if ledger.changed_code() { " after the last change" } else { "" };
        return Some(format!("{} passed{when}", excerpt(&check.command)));
    }
    ledger.current().iter().rev().find_map(|event| match event {
        Event::PullRequest { url, outcome: Outcome::Pass } => {
            Some(format!("Opened {}", excerpt(url.as_deref().unwrap_or("a pull request"))))
        }
        Event::Push { outcome: Outcome::Pass, .. } => Some("The work is pushed".to_owned()),
        Event::Commit { outcome: Outcome::Pass, .. } => Some("The work is committed".to_owned()),
        _ => None,
    })
}

/// Where the words cannot be read, only the ledger can show that the work is done.
pub fn unknown_language(facts: &Facts) -> Option<Signal> {
    if facts.reply.is_english && facts.request.is_english {
        return None;
    }
    let is_proven = proof(facts).is_some() && facts.reply.closing_question().is_none();
    (!is_proven).then(|| Signal::doubt("unknown_language", "The rules cannot read the language of this turn"))
}
