//! `audits.jsonl`: a line for each model call, for the user's own scripts.

use std::path::Path;
use std::{fs, io};

use followthrough_judge::one_line;
use followthrough_runtime::{Error, Result, Runtime, files, secrets};
use followthrough_transcript::text;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::answer::{Unusable, Violation};

const DAY_MS: i64 = 24 * 3600 * 1000;
const KEPT_MS: i64 = 30 * DAY_MS;
/// Pruning reads the whole file, so it is done once a day.
const PRUNED_AT: &str = "turnCheck.prunedAt";
/// Thirty days fill a few megabytes.
const MAX_BYTES: u64 = 64 << 20;
const MAX_REPLY_BYTES: usize = 1000;

pub struct Line<'a> {
    pub session: &'a str,
    pub stop_id: &'a str,
    pub model: Option<&'a str>,
    pub started: i64,
    pub reply: Option<&'a str>,
    pub found: &'a Result<Vec<Violation>, Unusable>,
}

pub fn append(runtime: &Runtime, line: &Line) -> Result<()> {
    let (workspace, now) = (&runtime.workspace, runtime.host.now());
    let stated = workspace.config.options.turn_check.home.as_deref();
    let folder = workspace.resolve(stated.unwrap_or("~/.cache/supervisor"));
    let path = folder.join("audits.jsonl");
    let mut record = line.record(now);
    if workspace.is_in_claude_code {
        record["agent"] = "claude-code".into();
    }
    let text = secrets::redacted_json(&record)?;

    files::create_private_directory(&folder).map_err(Error::file(&folder))?;
    let lock = files::open_to_append(&folder.join("audits.lock")).map_err(Error::file(&folder))?;
    // Appending is safe among many, and pruning is left for later when anyone else is here.
    let is_due = workspace.store.setting::<i64>(PRUNED_AT)?.is_none_or(|time| !(0..DAY_MS).contains(&(now - time)));
    if is_due && lock.try_lock().is_ok() {
        prune(&path, now - KEPT_MS).and_then(|()| lock.unlock()).map_err(Error::file(&path))?;
        workspace.store.set_setting(PRUNED_AT, &now)?;
    }
    lock.lock_shared().and_then(|()| files::append_line(&path, &text)).map_err(Error::file(&path))
}

impl Line<'_> {
    fn record(&self, now: i64) -> Value {
        let mut record = json!({
            "time": format!("{:.3}", Timestamp::from_millisecond(now).unwrap_or_default()),
            "model": self.model,
            "sessionID": self.session,
            "messageID": self.stop_id,
            "ms": now - self.started,
        });
        match self.found {
            Ok(violations) => {
                record["verdict"] = if violations.is_empty() { "PASS" } else { "FAIL" }.into();
                record["violations"] = json!(violations);
            }
            Err(fault) => {
                record["error"] = fault.to_string().into();
                record["reply"] = json!(self.reply.map(|reply| one_line(&secrets::redact(reply), MAX_REPLY_BYTES)));
            }
        }
        record
    }
}

fn prune(path: &Path, oldest: i64) -> io::Result<()> {
    if files::open_to_append(path)?.metadata()?.len() > MAX_BYTES {
        return fs::rename(path, path.with_added_extension("old"));
    }
    let before = text::unix_lines(&text::decode(&fs::read(path)?));
    let recent = before.lines().filter(|line| time_of(line).is_some_and(|time| time >= oldest));
    let kept: String = recent.flat_map(|line| [line, "\n"]).collect();
    if kept == before { Ok(()) } else { files::replace(path, &kept) }
}

fn time_of(line: &str) -> Option<i64> {
    let time = serde_json::from_str::<Value>(line.trim_start_matches('\u{feff}')).ok()?.get_mut("time")?.take();
    time.as_i64().or_else(|| Some(time.as_str()?.parse::<Timestamp>().ok()?.as_millisecond()))
}
