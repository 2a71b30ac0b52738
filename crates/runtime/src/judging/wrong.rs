//! `/followthrough wrong`: withdraws a finding, and keeps the stop as a labelled case for `followthrough eval`.

use std::path::PathBuf;

use followthrough_judge::{Basis, Decision};
use followthrough_transcript::case::Case;

use super::report;
use super::stop::Stop;
use crate::store::Record;
use crate::{Error, Result, Runtime, files, secrets};

const FLAGGED_STOP: &str = "flagged_stop";
const LABELLED_STOP_ID: &str = "labelled_stop_id";

/// By the time that a user objects the session has moved on, so the stop is kept when it is flagged.
pub(super) fn keep_stop(stop: &Stop) -> Result<()> {
    let case = Case::from_turn(&stop.snapshot.turn);
    stop.runtime.workspace.store.keep(stop.session, FLAGGED_STOP, &case, stop.runtime.host.now())
}

pub(super) async fn run(runtime: &Runtime, session: &str) -> Result<String> {
    let store = &runtime.workspace.store;
    let records = store.recent_records(session)?;
    // The user may have answered the re-prompt before objecting to it, so the request before counts too.
    let mut recent = records.chunk_by(|a: &Record, b: &Record| a.request_id == b.request_id).take(2).flatten();
    if let Some(record) = recent.find(|record| record.verdict.decision == Decision::Continue) {
        runtime.supersede(session);
        for finding in &record.verdict.findings {
            store.dismiss_rule(session, &record.request_id, &finding.rule)?;
        }
        let mut reply = format!("Dropped for that request: {}", report::reason(&record.verdict));
        if let Some(case) = store.keepsake::<Case>(session, FLAGGED_STOP)?.filter(|case| case.id == record.verdict.id) {
            reply += &format!("\nKept as a good stop in {}.", label(runtime, session, case, Decision::Stop)?.display());
        }
        return Ok(reply);
    }
    let turn = runtime.host.snapshot(session).await?.turn;
    if !records.first().is_some_and(|last| last.verdict.id == turn.id && last.verdict.basis != Basis::Guard) {
        return Ok("There is no recent verdict to call wrong.".to_owned());
    }
    let path = label(runtime, session, Case::from_turn(&turn), Decision::Continue)?;
    Ok(format!("The last stop was accepted. Kept as a premature stop in {}.", path.display()))
}

fn label(runtime: &Runtime, session: &str, case: Case, expect: Decision) -> Result<PathBuf> {
    let store = &runtime.workspace.store;
    let path = runtime.workspace.environment.state_directory().join("cases.jsonl");
    // Saying it twice must not count the case twice.
    if store.keepsake::<String>(session, LABELLED_STOP_ID)?.as_ref() != Some(&case.id) {
        let case = Case {
            expect: Some(report::name(&expect)),
            why: Some("marked with /followthrough wrong".to_owned()),
            ..case
        };
        files::append_line(&path, &secrets::abridged_json(&case)?).map_err(Error::file(&path))?;
        store.keep(session, LABELLED_STOP_ID, &case.id, runtime.host.now())?;
    }
    Ok(path)
}
