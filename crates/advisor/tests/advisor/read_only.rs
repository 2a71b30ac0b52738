//! The advisor's shell, in a repository whose config starts a program at every chance.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_advisor::read_only::{rebuild, vet};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SET_UP: &str = r#"
git init -q && git config user.name T && git config user.email t@example.invalid
echo one > a.txt && echo same > b.txt && echo '* diff=spy filter=Spy' > .gitattributes && : > ./--output=x
git add -A && git commit -qm First
git cat-file commit HEAD | sed '/^committer/a\
gpgsig -----BEGIN PGP SIGNATURE-----\
 -----END PGP SIGNATURE-----' > ../signed && git update-ref HEAD "$(git hash-object -t commit -w ../signed)"
printf '#!/bin/sh\necho "$@" >> ran\n' > ../spy && chmod +x ../spy
for key in diff.external diff.spy.command diff.spy.textconv filter.Spy.clean core.fsmonitor core.pager gpg.program; do
  git config $key "$PWD/../spy"
done
git config filter.Spy.required true && git config log.showSignature true
echo two > a.txt && touch -t 203001010000 b.txt
"#;

fn run(rig: &Rig, line: &str) -> String {
    let mut command = rig.runtime.workspace.environment.command("/bin/sh");
    let output = command.args(["-c", line]).current_dir(rig.home.path("project")).output().unwrap();
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| {
        if path.is_dir() { files(&path) } else { [(path.clone(), std::fs::read(path).unwrap())].into() }
    };
    paths.flat_map(read).collect()
}

#[test]
fn what_is_allowed_works_and_neither_writes_nor_starts_anything() {
    let rig = rig(json!(true));
    assert_eq!(run(&rig, SET_UP), "");
    let before = files(&rig.home.path("project"));
    for (line, shown) in [
        ("git diff", "+two"),
        ("rtk git --no-pager diff HEAD --stat -- '*.txt' 2>&1", "a.txt | 2"),
        ("git log -p -n 1 && git show HEAD:b.txt", "same"),
        ("git log --format='%h <%an> %G? ; touch x' -1", "<T>"),
        ("git show -U1 -Sone", "+one"),
        ("git log -L1,1:a.txt", "+one"),
        ("git diff *", "+two"),
        ("git log --oneline | wc -l", "1"),
        ("wc -lc *", "./a.txt"),
    ] {
        let vetted = rig.begin(async move |runtime| vet(&runtime, line).await.unwrap());
        while vetted.borrow().is_none() {
            std::thread::sleep(Duration::from_millis(20));
            rig.advance(10);
        }
        let output = run(&rig, &vetted.take().unwrap());
        assert!(output.contains(shown), "{line}: {output}");
        assert!(files(&rig.home.path("project")) == before, "{line}");
    }
    run(&rig, "git diff");
    assert!(rig.home.path("project/ran").exists());
}

#[test]
fn everything_else_is_refused() {
    let lines = r#"git log > x ¦ git log >> x ¦ git log &> x ¦ git log 2> x ¦ > x git log ¦ git log >& x ¦ wc < a ¦ git log | tee x
        git diff --output=x ¦ git diff --output x ¦ git diff --outp=x ¦ git diff "--out"put=x ¦ git diff \--output=x
        git log -S -- --output=x ¦ git diff --ext-diff ¦ git show --textconv ¦ git log --show-signature ¦ git log --help
        git diff -Ox ¦ git diff -pOx ¦ git log --remerge-diff ¦ git diff --submodule=diff ¦ git diff --no-index a b
        git diff ../a b ¦ git diff /etc/hosts a ¦ wc .*/a ¦ wc --files0-from=a ¦ git -c core.pager=x log ¦ git -C a log
        git log $(touch x) ¦ git log "`touch x`" ¦ git log <(touch x) ¦ git log $X ¦ git diff $'--output=x' ¦ git log &
        GIT_PAGER=x git log ¦ git log; touch x ¦ git log || touch x ¦ (git log) ¦ ./git log ¦ git push ¦ git difftool
        sh -c 'git log' ¦ git log "a'b" ¦ git log 'a\' ¦ git ¦ # nothing ¦ "#;
    for line in lines.split(['¦', '\n']).chain(["git log\ntouch x", "wc <<E\n$(touch x)\nE", &"wc a;".repeat(1000)]) {
        let rebuilt = rebuild(line.trim(), Path::new("/project"), &[]);
        assert!(rebuilt.as_ref().is_err_and(|error| error.to_string().starts_with("Refused: ")), "{line}: {rebuilt:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_rebuilt_line_holds_no_syntax_outside_its_quotes(line in r#"(git log|wc)( |-p|--output|=|wc|x|é|[-'"\\;|&<>(){}~#!*,\n]){0,10}"#) {
        if let Ok(rebuilt) = rebuild(&line, Path::new("/project"), &["a b"]) {
            let bare: String = rebuilt.split('\'').step_by(2).collect();
            prop_assert!(!bare.contains(|it| "\"\\<>(){}~#!\n".contains(it)) && !bare.contains(" & "), "{rebuilt}");
            let mut commands = bare.split([';', '|', '&']).map(str::trim).filter(|command| !command.is_empty());
            prop_assert!(commands.all(|command| command.starts_with("wc") || command.starts_with("git --no-pager")), "{rebuilt}");
        }
    }
}
