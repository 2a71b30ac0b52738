//! What the user reads before approving.

use followthrough_runtime::text::counted;

use crate::COMMAND;
use crate::change::is_invisible;
use crate::proposal::{Batch, Proposal};

pub fn waiting(batch: &Batch) -> String {
    let closing = match batch.proposals.iter().position(|proposal| !proposal.is_applied) {
        Some(index) => {
            format!("Nothing is written until you type /{COMMAND} apply {} (any numbers, all or none).", index + 1)
        }
        None if batch.backlog.is_empty() => "Nothing is left to write.".to_owned(),
        None => format!("To write the backlog, type /{COMMAND} apply none."),
    };
    described(batch, &closing)
}

pub fn described(batch: &Batch, closing: &str) -> String {
    let mut blocks = vec![format!(
        "{} from {}.",
        counted(batch.proposals.len(), "proposal"),
        counted(batch.sessions.len(), "session")
    )];
    blocks.extend((1..).zip(&batch.proposals).map(|(number, proposal)| format!("{number}. {}", in_full(proposal))));
    if !batch.backlog.is_empty() {
        let lines = batch.backlog.iter().map(|held| format!("\n- {} ({})", held.lesson, standing(held)));
        blocks.push(format!("For the backlog, until there is more evidence:{}", lines.collect::<String>()));
    }
    blocks.extend((!batch.notes.is_empty()).then(|| batch.notes.join("\n")));
    blocks.push(closing.to_owned());
    blocks.join("\n\n").replace(is_invisible, "")
}

fn standing(Proposal { surface, support, .. }: &Proposal) -> String {
    format!("{surface}, confidence {}, {}", support.confidence, counted(support.observations, "observation"))
}

fn in_full(proposal: &Proposal) -> String {
    if proposal.is_applied {
        return format!("{} (applied)", proposal.lesson);
    }
    let mut lines = vec![format!("{} ({})", proposal.lesson, standing(proposal))];
    lines.extend(proposal.support.quotes.iter().map(|quote| format!("From {}: \"{}\"", quote.source, quote.text)));
    for change in &proposal.changes {
        let (removed, added) = change.edit.sides();
        lines.push(format!("{} {}", if change.digest.is_some() { "EDIT" } else { "NEW" }, change.label));
        lines.extend(removed.lines().map(|line| format!("- {line}")));
        lines.extend(added.lines().map(|line| format!("+ {line}")));
    }
    lines.join("\n   ")
}
