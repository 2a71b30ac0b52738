//! Writes the proposals that the user has named. Nothing else in this crate changes their files.

use std::fs::File;
use std::path::PathBuf;

use followthrough_runtime::text::counted;
use followthrough_runtime::{Error, Result, Workspace, files};

use crate::arguments::Selection;
use crate::document::Document;
use crate::homes::Homes;
use crate::proposal::{Batch, Change};
use crate::state::{BATCHES, State};
use crate::{COMMAND, backlog};

pub fn run(workspace: &Workspace, session: &str, selection: &Selection) -> Result<String> {
    let _lock = lock(workspace)?;
    let (state, homes) = (State::of(workspace), Homes::of(workspace));
    let mut batch = state.batch(session)?;
    let numbers = chosen(&batch, selection)?;
    let (mut lines, mut backed_up, mut has_failed) = (Vec::new(), Vec::new(), false);
    for number in numbers {
        let mut done = Vec::new();
        let outcome = write(&homes, &mut batch, number - 1, &mut backed_up, &mut done);
        has_failed |= outcome.is_err();
        done.extend(outcome.err().map(|cause| format!("Refused {cause}.")));
        lines.push(format!("{number}. {}", done.join(" ")));
    }
    let place = homes.label(&backlog::path(workspace));
    match backlog::add(workspace, &batch) {
        Ok(added) => {
            batch.backlog.clear();
            lines.extend((added > 0).then(|| format!("Added {} to {place}.", counted(added, "lesson"))));
        }
        Err(error) => {
            has_failed = true;
            lines.push(format!("The backlog is not written: {place}: {error}."));
        }
    }
    // The files are written by now, so a failure here must not hide that.
    let tidied =
        state.save(BATCHES, session, &batch).and_then(|()| if has_failed { Ok(()) } else { state.drain(&batch) });
    lines.extend(tidied.err().map(|error| error.to_string()));
    Ok(if lines.is_empty() { "Nothing was written.".to_owned() } else { lines.join("\n") })
}

fn chosen(batch: &Batch, selection: &Selection) -> Result<Vec<usize>> {
    let all = 1..=batch.proposals.len();
    match selection {
        Selection::All => Ok(all.filter(|number| !batch.proposals[number - 1].is_applied).collect()),
        Selection::Numbers(numbers) => match numbers.iter().find(|number| !all.contains(number)) {
            Some(unknown) => Err(Error::Usage(format!(
                "There is no proposal {unknown}, so nothing was written. /{COMMAND} show lists them."
            ))),
            None => Ok(numbers.clone()),
        },
    }
}

/// No file of a proposal is touched until all of them have passed their checks and have their copies.
fn write(
    homes: &Homes,
    batch: &mut Batch,
    index: usize,
    backed_up: &mut Vec<PathBuf>,
    done: &mut Vec<String>,
) -> Result<(), String> {
    let proposal = &batch.proposals[index];
    if proposal.is_applied {
        done.push("Applied already.".to_owned());
        return Ok(());
    }
    let prepared =
        proposal.changes.iter().map(|it| prepare(homes, it).map_err(|cause| format!("{}: {cause}", it.label)));
    let documents = prepared.collect::<Result<Vec<_>, _>>()?;
    let fault = |document: &Document, error| format!("{}: {error}", homes.label(&document.path));
    for document in &documents {
        if !backed_up.contains(&document.path) {
            let copy = document.back_up().map_err(|error| fault(document, error))?;
            done.extend(copy.map(|copy| format!("Kept a copy as {}.", homes.label(&copy))));
            backed_up.push(document.path.clone());
        }
    }
    for mut document in documents {
        let before = document.digest();
        document.save().map_err(|error| fault(&document, error))?;
        done.push(format!("Wrote {}.", homes.label(&document.path)));
        // Our own write is no reason to refuse the other proposals for that file.
        let changes = batch.proposals.iter_mut().flat_map(|proposal| &mut proposal.changes);
        changes
            .filter(|it| it.path == document.path && it.digest == before)
            .for_each(|it| it.digest = document.digest());
    }
    batch.proposals[index].is_applied = true;
    Ok(())
}

/// Checks everything again, since links and files may have changed while the proposal waited.
fn prepare(homes: &Homes, change: &Change) -> Result<Document, String> {
    let target = homes.resolve(&change.stated)?;
    change.edit.check(&target.surface)?;
    let mut document = Document::open(&target.path).map_err(|error| error.to_string())?;
    if target.path != change.path || document.digest() != change.digest {
        return Err(format!("it has changed since the proposal was made. Run /{COMMAND} again"));
    }
    document.text = Some(change.edit.applied_to(document.text.as_deref())?);
    Ok(document)
}

/// Sessions share the user's own files and the backlog.
fn lock(workspace: &Workspace) -> Result<File> {
    let folder = workspace.environment.state_directory();
    let path = folder.join("retrospective.lock");
    let file =
        files::create_private_directory(&folder).and_then(|()| File::create(&path)).map_err(Error::file(path))?;
    file.try_lock().map_err(|_| Error::Usage("Another session is applying its proposals. Try again.".to_owned()))?;
    Ok(file)
}
