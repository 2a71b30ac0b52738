use std::fs;
use std::time::Duration;

use followthrough_runtime::process;
use serde_json::json;

use crate::{Scratch, now, says};

#[test]
fn it_tells_changes_and_distance() {
    let scratch = Scratch::with_origin();
    let path = scratch.worktree("work", "git commit -qm 1 --allow-empty; git commit -qm 2 --allow-empty; mkdir sub");
    scratch.sh(&scratch.main, "git commit -qm 3 --allow-empty; git push -q; git config status.showUntrackedFiles no");
    let status = scratch.status(&path.join("sub")).unwrap();
    assert_eq!((status.path.as_path(), status.dirty, status.busy), (path.as_path(), false, false));
    says(status, "2 ahead of origin/main and 1 behind");

    scratch.sh(&path, "git push -qu origin work; echo two > a; touch 'new\nline' .env");
    let status = scratch.status(&path).unwrap();
    assert_eq!(status.changes, [" M a", "?? \"new\\nline\""]);
    assert_eq!((status.upstream.as_deref(), status.ahead, status.dirty), (Some("origin/work"), Some(0), true));

    scratch.sh(&path, "git switch -q --detach; touch $(seq 150)");
    let status = scratch.status(&path).unwrap();
    assert_eq!((status.current_branch, status.change_count, status.changes.len()), (None, 152, 100));
    says(scratch.status(&scratch.home).unwrap_err(), "is not in a git repository");
    says(scratch.status(&scratch.home.join("none")).unwrap_err(), "There is no directory");
}

#[test]
fn it_runs_no_program_of_the_repository_or_its_submodules() {
    let scratch = Scratch::new();
    scratch.program("mark", "touch ~/ran; cat");
    scratch.sh(
        &scratch.main,
        "echo '* filter=a=b' > .gitattributes; git add -A; git commit -qm Filter; git clone -q . ~/library",
    );
    scratch.sh(&scratch.main, "git submodule -q add ~/library library; git commit -qm Library; echo two > library/a");
    let arm =
        "git config core.fsmonitor ~/mark; git config filter.a=b.clean ~/mark; git config filter.a=b.required true
        cp ~/mark \"$(git rev-parse --git-path hooks)/post-index-change\"; touch -t 200101010000 a .gitignore";
    scratch.sh(&scratch.main, arm);
    scratch.sh(&scratch.main.join("library"), arm);

    let index = fs::read(scratch.main.join(".git/index")).unwrap();
    assert_eq!(scratch.status(&scratch.main).unwrap().changes, [" M library/a"]);
    assert_eq!(scratch.status(&scratch.main.join("library")).unwrap().changes, [" M a"]);
    assert!(!scratch.home.join("ran").exists());
    assert_eq!(fs::read(scratch.main.join(".git/index")).unwrap(), index);
    scratch.sh(&scratch.main, "git status </dev/null; test -f ~/ran");
}

#[test]
fn polling_does_not_disturb_a_rebase() {
    let scratch = Scratch::new();
    let path = scratch.worktree("work", "for n in $(seq 12); do echo $n > $n; git add $n; git commit -qm $n; done");
    // Each step leaves the index stale, which a plain status would lock to refresh, and waits for one more poll.
    scratch.program(
        "step",
        "touch -t 200101010000 a; rm -f ~/polled; until test -f ~/polled; do sleep 0.01; done; touch a",
    );
    let mut rebase = scratch.environment.command("sh");
    let mut rebase =
        rebase.args(["-c", "git rebase -qf --exec ~/step main 2>/dev/null"]).current_dir(&path).spawn().unwrap();
    let mut has_seen_it = false;
    while rebase.try_wait().unwrap().is_none() {
        has_seen_it |= scratch.status(&path).is_ok_and(|status| status.in_progress == Some("rebase"));
        fs::write(scratch.home.join("polled"), "").unwrap();
    }
    assert!(rebase.wait().unwrap().success() && has_seen_it);

    let inode = "ls -i \"$(git rev-parse --git-path index)\"";
    let before = scratch.sh(&path, &format!("touch -t 200201010000 a; {inode}"));
    scratch.status(&path).unwrap();
    assert_eq!(scratch.sh(&path, inode), before, "the index was rewritten");
    assert_ne!(scratch.sh(&path, &format!("git status >/dev/null; {inode}")), before);
}

#[test]
fn only_living_sessions_at_work_in_that_worktree_count() {
    let scratch = Scratch::new();
    let path = scratch.worktree("work", "mkdir sub; git worktree add -q inner");
    let listed = || {
        let status = scratch.status(&path).unwrap();
        (status.sessions.into_iter().map(|session| session.id).collect::<Vec<_>>().join(" "), status.busy)
    };
    let _elsewhere = [scratch.occupy(&scratch.main, "main", None), scratch.occupy(&path.join("inner"), "inner", None)];
    let _own = [scratch.occupy(&path, "asker", Some("root")), scratch.occupy(&path, "root", None)];
    assert_eq!(listed(), ("root".to_owned(), false));
    let other = [scratch.occupy(&path.join("sub"), "other", None), scratch.occupy(&path.join("sub"), "other", None)];
    assert_eq!(listed(), ("other root".to_owned(), true));
    drop(other);

    let folder = scratch.home.join(".claude/sessions");
    fs::create_dir_all(&folder).unwrap();
    let (own, dead) = (std::process::id(), scratch.sh(&path, "echo $$").parse::<u32>().unwrap());
    for (id, pid, status) in [("working", own, "busy"), ("idle", own, "idle"), ("dead", dead, "busy")] {
        let record = json!({ "pid": pid, "sessionId": id, "cwd": path, "status": status });
        fs::write(folder.join(format!("{id}.json")), record.to_string()).unwrap();
    }
    fs::write(folder.join("torn.json"), "{").unwrap();
    assert_eq!(listed(), ("root working".to_owned(), true));
}

#[test]
fn a_program_that_hangs_is_asked_to_end() {
    let scratch = Scratch::empty("app");
    let mut command = scratch.environment.command("sh");
    command.args(["-c", "trap 'touch ~/ended; exit' TERM; touch ~/ready; sleep 600 & wait"]);
    let appears = |name: &str| {
        scratch.sh(&scratch.home, &format!("for _ in $(seq 6000); do test -f {name} && exit; sleep 0.01; done; false"))
    };
    says(
        now(process::capture(command, Duration::ZERO, async |_| drop(appears("ready")))).unwrap_err(),
        "did not finish",
    );
    appears("ended");
}
