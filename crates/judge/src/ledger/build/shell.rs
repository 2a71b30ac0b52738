//! What a shell call adds to the ledger.

use followthrough_shell::{Call, CheckKind, Effect, Outcome};
use followthrough_transcript::{ChangeKind, ToolCall, ToolStatus};

use super::Builder;
use crate::CheckRun;
use crate::ledger::{CallRole, Change, Event, background, hints};
use crate::text::excerpt;

const REMARKS_PER_FAILURE: u8 = 2;
const SUBSTITUTION_BYTES: usize = 1000;

struct ShellCall<'a> {
    command: &'a str,
    output: &'a str,
    workdir: Option<&'a str>,
    may_be_check: bool,
}

impl<'a> Builder<'a> {
    pub(super) fn shell(&mut self, call: &'a ToolCall, command: &str, workdir: Option<&str>, is_background: bool) {
        let job = background::started_job(call).map(|id| self.jobs.get(id).copied().unwrap_or_default());
        let (output, exit) = job.map_or((call.output.as_str(), call.exit), |job| (job.output, job.exit));
        let is_pending =
            job.map_or(is_background && exit.is_none() || call.status == ToolStatus::Running, |job| !job.has_ended);
        self.ledger.has_pending_job |= is_pending && self.is_current;
        let error = call.status == ToolStatus::Failed;
        let reading = followthrough_shell::read(Call { command, output, exit, error });
        let outcome = reading.outcome();
        if let Some(outcome) = outcome.filter(|_| self.is_current) {
            self.ledger.checks.push(CheckRun { command: command.to_owned(), kinds: reading.kinds(), outcome });
        }
        let has_failed =
            outcome.map_or(error || exit.is_some_and(|code| code != 0), |outcome| outcome == Outcome::Fail);
        let writes = |effect: &Effect| matches!(effect, Effect::Write { .. } | Effect::Remove { .. });
        let role = if reading.effects.iter().any(writes) && !has_failed { CallRole::Edit } else { CallRole::Command };
        self.trace(call, command, role, has_failed);
        let may_be_check = hints::may_hide_check(command, output, &reading);
        if reading.effects.is_empty() && self.read_log(command, output) {
            return;
        }
        if outcome.is_some() {
            let is_hidden = outcome == Some(Outcome::Unknown) && reading.checks().count() == 1;
            self.log = hints::redirections(command).find(|path| is_hidden && *path != "/dev/null").map(str::to_owned);
        }
        if reading.effects.is_empty() && hints::shows_check_log(command, output) {
            self.push(Event::Run { command: excerpt(command), outcome: Outcome::Unknown, may_be_check: true });
        }
        let shell = ShellCall { command, output, workdir, may_be_check };
        reading.effects.into_iter().for_each(|effect| self.effect(effect, &shell));
    }

    /// Gives the last check the failure that its log shows. A pass is not taken over, as the log may be unfinished.
    fn read_log(&mut self, command: &str, output: &str) -> bool {
        if self.log.as_ref().is_none_or(|log| !command.contains(log)) {
            return false;
        }
        let last = self.ledger.events.iter_mut().rev().find_map(|event| match event {
            Event::Check(check) => Some(check),
            _ => None,
        });
        let Some(check) = last else { return false };
        let piped = format!("{} | tail", check.command);
        let reading = followthrough_shell::read(Call { command: &piped, output, exit: Some(0), error: false });
        let Some(failed) = reading.checks().find(|read| read.outcome == Outcome::Fail) else { return false };
        (check.outcome, check.evidence) = (Outcome::Fail, failed.evidence.clone());
        if let Some(run) = self.ledger.checks.last_mut() {
            run.outcome = Outcome::Fail;
        }
        self.remarks_due = REMARKS_PER_FAILURE;
        true
    }

    fn effect(&mut self, effect: Effect, shell: &ShellCall) {
        let ShellCall { command, output, workdir, may_be_check } = *shell;
        let changed = |path: &str, kind| {
            let base = workdir.filter(|_| !path.starts_with(['/', '~', '$']));
            let change = self.change(&base.map_or(path.to_owned(), |base| format!("{base}/{path}")), kind);
            Change { command: (command.len() <= SUBSTITUTION_BYTES).then(|| command.to_owned()), ..change }
        };
        let event = match effect {
            Effect::Write { path } => {
                let is_whole =
                    hints::redirections(command).any(|target| path.ends_with(target.trim_start_matches("./")));
                return self.push_change(changed(&path, ChangeKind::Modify), is_whole);
            }
            Effect::Remove { path } => return self.push_change(changed(&path, ChangeKind::Delete), false),
            Effect::WriteUnknown => Event::UnnamedChange,
            Effect::Format => return,
            Effect::Check(mut check) => {
                check.directory = check.directory.or(workdir.map(str::to_owned));
                if check.kinds == [CheckKind::Test] && check.outcome == Outcome::Pass && hints::shows_build_step(output)
                {
                    check.kinds.push(CheckKind::Build);
                }
                let has_failed = check.outcome == Outcome::Fail;
                self.is_formatting =
                    has_failed && check.kinds == [CheckKind::Lint] && hints::asks_for_formatting(output);
                if has_failed {
                    self.remarks_due = REMARKS_PER_FAILURE;
                }
                Event::Check(check)
            }
            Effect::Commit { skips_hooks, outcome } => {
                self.hooks(output, outcome);
                Event::Commit { skips_hooks, outcome }
            }
            Effect::Push { branch, skips_hooks, outcome } => {
                self.hooks(output, outcome);
                Event::Push { branch, skips_hooks, outcome }
            }
            Effect::PullRequest { url, outcome } => Event::PullRequest { url, outcome },
            Effect::Run { outcome } => Event::Run { command: excerpt(command), outcome, may_be_check },
        };
        self.step_may_write |= matches!(event, Event::UnnamedChange | Event::Run { .. });
        self.push(event);
    }

    fn hooks(&mut self, output: &str, outcome: Outcome) {
        if hints::shows_hooks(output) {
            self.push(Event::Run { command: "git hooks".to_owned(), outcome, may_be_check: true });
        }
    }
}
