use clap::{CommandFactory, Parser};

use crate::Arguments;

/// Our part of a shell line, which may have pipes and redirections around it.
fn our_words(line: &str) -> Vec<String> {
    let words = shlex::split(line).unwrap().into_iter().skip_while(|word| word != "followthrough");
    words.take_while(|word| !["|", "<", ">"].contains(&word.as_str())).collect()
}

fn check(command: &clap::Command, path: &[&str]) {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let examples: Vec<_> = help.lines().skip_while(|line| !line.starts_with("Example")).skip(1).collect();
    let examples: Vec<_> = examples.into_iter().take_while(|line| !line.is_empty()).collect();
    assert!(!examples.is_empty(), "{path:?} has no example");
    for example in examples {
        let words = our_words(example);
        assert_eq!(words[..path.len()], *path, "{example}");
        assert_eq!(Arguments::try_parse_from(words).err().map(|error| error.to_string()), None, "{example}");
    }
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
        check(inner, &[path, &[inner.get_name()]].concat());
    }
}

#[test]
fn every_command_has_examples_that_parse() {
    check(&Arguments::command(), &["followthrough"]);
}
