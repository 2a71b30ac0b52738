use std::path::Path;

use followthrough_worktree::creation::Base;
use followthrough_worktree::{names, visit};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Scratch, now, says};

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn git_takes_every_mended_name(name in r"([-./@{ ~^:*\[\\\n\x00aé$]|\.lock|HEAD|refs/|x{99}){0,8}") {
        let mended = names::mended(&name);
        if !mended.is_empty() {
            prop_assert!(names::check(&mended).is_ok());
            let check = std::process::Command::new("git").args(["check-ref-format", "--branch", &mended]).current_dir("/").output()?;
            prop_assert_eq!(String::from_utf8(check.stdout)?, format!("{mended}\n"));
            let folder = names::folder(Path::new("/code/app"), &mended);
            prop_assert_eq!(folder.parent(), Some(Path::new("/code")));
        }
    }
}

#[test]
fn odd_names_work_or_are_refused_with_a_fix() {
    let scratch = Scratch::new();
    for (branch, ending) in [
        ("fix/a/b", "-fix-a-b"),
        ("修正/é", "-修正-é"),
        ("$(touch${IFS}x);'q'", "---touch--IFS-x---q-"),
        ("a@b", "-a-b"),
    ] {
        let path = scratch.create(branch, Base::Local).unwrap().path;
        assert_eq!(path, scratch.home.join(format!("my\nproject 'é'{ending}")));
        assert_eq!(scratch.status(&path).unwrap().current_branch.as_deref(), Some(branch));
    }
    for (branch, fix) in [
        ("--force", "Use \"force\""),
        ("@{-1}", "Use \"1}\""),
        ("../up", "Use \"up\""),
        ("two words", "Use \"two-words\""),
        ("HEAD", "Use one such as"),
        (&"x".repeat(201), "at most 200 bytes"),
        ("fix", "refs/heads/fix/a/b"),
        ("fix-a-b", "exists already"),
        ("main", "has a worktree already"),
    ] {
        says(scratch.create(branch, Base::Local).unwrap_err(), fix);
    }
    for base in ["--all", "nowhere", "^main", "a\0b"] {
        says(scratch.create("new", Base::Stated(base)).unwrap_err(), "is no branch, tag or commit");
    }
    assert_eq!(scratch.sh(&scratch.main, "git branch | wc -l").trim(), "5");
}

#[test]
fn the_base_is_the_default_branch_unless_the_branch_exists() {
    let scratch = Scratch::with_origin();
    scratch.sh(
        &scratch.main,
        "git push -q origin main:theirs; git commit -qm Local --allow-empty; git switch -qc other; git branch old",
    );
    says(scratch.create("a", Base::Local).unwrap(), "from main (");
    let created = scratch.create("b", Base::Remote).unwrap();
    says(&created, "from origin/main (");
    assert_eq!(scratch.status(&created.path).unwrap().upstream, None);
    says(scratch.create("c", Base::Stated("theirs")).unwrap(), "from origin/theirs (");
    let theirs = scratch.create("theirs", Base::Local).unwrap().path;
    assert_eq!(scratch.status(&theirs).unwrap().upstream.as_deref(), Some("origin/theirs"));
    says(scratch.create("old", Base::Stated("main")).unwrap_err(), "Leave out the base");
    says(scratch.create("old", Base::Local).unwrap(), "existing branch old");
}

#[test]
fn repositories_that_are_empty_bare_or_have_no_main() {
    let scratch = Scratch::empty("app");
    says(scratch.create("a", Base::Local).unwrap_err(), "no commit");
    says(scratch.open(&scratch.main).unwrap().listing(), "main  (no commits)");
    assert_eq!(scratch.status(&scratch.main).unwrap().head, None);
    scratch.sh(
        &scratch.main,
        "git switch -qc trunk; git commit -qm Start --allow-empty; git clone -q --bare . ~/store.git",
    );
    says(scratch.create("a", Base::Local).unwrap(), "from HEAD (");

    let scratch = Scratch { main: scratch.home.join("store.git"), ..scratch };
    let path = scratch.create("b", Base::Local).unwrap().path;
    assert_eq!(path, scratch.home.join("store-b"));
    says(scratch.status(&scratch.main).unwrap_err(), "bare repository");
    scratch.remove(&path, Default::default()).unwrap();
}

#[test]
fn a_failing_hook_is_reported_with_the_worktree() {
    let scratch = Scratch::new();
    std::fs::rename(
        scratch.program("hook", "echo no tools >&2; exit 3"),
        scratch.main.join(".git/hooks/post-checkout"),
    )
    .unwrap();
    says(scratch.create("a", Base::Local).unwrap(), "After the checkout, git worktree failed: no tools");
}

#[test]
fn a_visit_is_cleaned_up_only_when_nothing_would_be_lost() {
    let scratch = Scratch::with_origin();
    scratch
        .sh(&scratch.main, "echo KEY=1 > .env; mkdir node_modules; touch node_modules/kept .env.dev; git branch old");
    let visit = |branch: &str, script: &str| {
        let (repository, mut notices) = (scratch.open(&scratch.main).unwrap(), Vec::new());
        let code = now(visit::run(&repository, Some(branch), &["sh", "-ec", script].map(str::to_owned), &mut notices));
        (
            code.unwrap(),
            String::from_utf8(notices).unwrap(),
            names::folder(&scratch.main, &names::mended(branch)).exists(),
        )
    };
    let commit = "git commit -qm Work --allow-empty";
    for (branch, script, code, is_kept, notice) in [
        (
            "my idea",
            "grep -q KEY .env; test -f node_modules/kept; git check-ignore -q node_modules; exit 7",
            7,
            false,
            "and branch my-idea",
        ),
        ("killed", "kill -9 $$", 137, false, "and branch killed"),
        ("pushed", &format!("{commit} -m 1; git push -q origin HEAD"), 0, false, "and branch pushed"),
        ("old", "true", 0, false, "existing branch old"),
        ("edited", "echo two > a", 0, true, "M a"),
        ("edited", "git checkout -q a", 0, true, "Using the worktree"),
        ("unpushed", &format!("{commit} -m 2"), 0, true, "1 commit on unpushed"),
        ("switched", &format!("git switch -qc side; {commit} -m 3"), 0, true, "1 commit on side"),
        ("stashed", "echo two > a; git stash -q", 0, true, "stashed work"),
        ("own-env", "rm .env; echo KEY=2 > .env", 0, true, "1 ignored path: .env"),
    ] {
        let (exit, notices, exists) = visit(branch, script);
        says(&notices, notice);
        assert_eq!((exit, exists), (code, is_kept), "{notices}");
    }
    scratch.sh(
        &scratch.main,
        "test -f node_modules/kept; grep -q KEY=1 .env; git show-ref -q old; test -z \"$(git branch --list my-idea)\"",
    );
}
