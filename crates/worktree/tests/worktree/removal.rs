use followthrough_worktree::removal::Wishes;

use crate::{Scratch, says};

const GENTLY: Wishes = Wishes { force: false, delete_branch: true };
const FORCE: Wishes = Wishes { force: true, delete_branch: true };
const COLLECT: &str = "git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --no-dangling";

#[test]
fn work_is_refused_without_force_and_survives_it() {
    let scratch = Scratch::new();
    scratch.sh(
        &scratch.main,
        "git clone -q . ~/library; git switch -qc rival; echo rival > a; git commit -qam Rival; git switch -q main",
    );
    let cases = [
        (
            "echo staged > a; git add a; echo later > a",
            "MM a",
            "grep -q later a; git show :a | grep -q staged; git diff | grep -q later",
        ),
        ("mkdir notes; echo mine > notes/x", "?? notes/", "grep -q mine notes/x"),
        ("echo KEY=1 > .env", "1 ignored path: .env", "grep -q KEY .env"),
        ("git update-index --assume-unchanged a; echo hidden > a", "take as unchanged: a", "grep -q hidden a"),
        ("git update-index --skip-worktree a; echo hidden > a", "take as unchanged: a", "grep -q hidden a"),
        (
            "git switch -q --detach; git commit -qm Loose --allow-empty",
            "1 commit on no branch",
            "git log | grep -q Loose",
        ),
        (
            "git switch -q --detach; git commit -qm Left --allow-empty; git switch -q -",
            "1 commit on no branch",
            "git log --all | grep -q Left",
        ),
        (
            "echo ours > a; git commit -qam Ours; echo parked >> .gitignore; git rebase -q --autostash rival || true",
            "git rebase in progress",
            "grep -q '<<<' a; git show $(cat ../git/rebase-merge/autostash):.gitignore | grep -q parked",
        ),
        (
            "git submodule -q add ~/library lib; git -C lib commit -qm Inner --allow-empty; git add -A; git commit -qm Lib",
            "1 submodule checked out: lib",
            "git --git-dir ../git/modules/lib --work-tree lib log | grep -q Inner; git status --ignore-submodules",
        ),
    ];
    let mut kept = Vec::new();
    for (number, (script, finding, check)) in cases.into_iter().enumerate() {
        let path = scratch.worktree(&format!("case-{number}"), script);
        says(scratch.remove(&path, GENTLY).unwrap_err(), finding);
        let removed = scratch.remove(&path, FORCE).unwrap();
        says(&removed, "/files");
        assert!(!path.exists());
        kept.push((removed.salvage.unwrap().folder.join("files"), check));
    }
    assert_eq!(scratch.open(&scratch.main).unwrap().worktrees().len(), 1);
    scratch.sh(&scratch.main, COLLECT);
    kept.iter().for_each(|(files, check)| drop(scratch.sh(files, check)));
}

#[test]
fn what_can_be_had_again_is_no_obstacle() {
    let scratch = Scratch::new();
    scratch.sh(&scratch.main, "echo KEY=1 > .env");
    let script = "mkdir -p node_modules/x target .reflection; touch node_modules/x/y target/CACHEDIR.TAG .reflection/r
        echo '*' > .reflection/.gitignore; echo KEY=1 > .env; git switch -q --detach; git switch -q -; echo two > a; git stash -q";
    let path = scratch.worktree("work", script);
    let removed = scratch.remove(&path, FORCE).unwrap();
    assert!(removed.salvage.is_none() && !path.exists());
    says(&removed, "Deleted branch work, which is merged into main");
    says(&removed, "still has 1 of its stashes");
    says(scratch.sh(&scratch.main, "git stash show -p"), "+two");
}

#[test]
fn only_a_merged_branch_is_deleted() {
    let scratch = Scratch::with_origin();
    let path = scratch.worktree("work", "git commit -qm Work --allow-empty");
    says(scratch.remove(&path, FORCE).unwrap(), "Branch work is not merged, so it is kept, with 1 commit not pushed");
    let path = scratch.worktree("work", "git push -q origin work:main");
    says(scratch.remove(&path, GENTLY).unwrap(), "merged into origin/main");
    scratch.sh(&scratch.main, "git switch -qc other");
    says(scratch.remove(&scratch.worktree("main", "true"), GENTLY).unwrap(), "it is the default branch");
    says(scratch.remove(&scratch.worktree("spare", "true"), Wishes::default()).unwrap(), "Branch spare is kept.");
}

#[test]
fn some_refusals_stand_against_force() {
    let scratch = Scratch::new();
    let busy = scratch.worktree("busy", "mkdir sub");
    let _presence = scratch.occupy(&busy.join("sub"), "child", Some("ses_1"));
    for (path, cause) in [
        (scratch.main.clone(), "it is the main worktree"),
        (scratch.worktree("locked", "git worktree lock --reason 'on a stick' ."), "locked (\"on a stick\")"),
        (scratch.worktree("outer", "git worktree add -q inner"), "lies inside it"),
        (scratch.worktree("replaced", "rm .git; git init -q"), "another repository"),
        (busy.clone(), "in use by session ses_1"),
        (busy.join("sub"), "is not the path or branch of a worktree"),
        (scratch.home.clone(), "is not the path or branch of a worktree"),
    ] {
        says(scratch.remove(&path, FORCE).unwrap_err(), cause);
        assert!(path.exists());
    }
}

#[test]
fn a_missing_folder_keeps_its_index() {
    let scratch = Scratch::new();
    let path = scratch.worktree("gone", "echo staged > a; git add a; mv \"$PWD\" ~/moved");
    says(scratch.open(&scratch.main).unwrap().listing(), "(folder missing)");
    says(scratch.remove(&path, GENTLY).unwrap_err(), "git worktree repair");
    let reference = scratch.remove(&path, FORCE).unwrap().salvage.unwrap().reference;
    assert_eq!(scratch.sh(&scratch.main, &format!("{COLLECT}; git show {reference}:a")), "staged");
}
