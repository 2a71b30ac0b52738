//! Questions for the person at the terminal.

use std::io::{self, IsTerminal};

use console::Term;

pub(crate) fn screen() -> Option<Term> {
    [Term::stderr(), Term::stdout()].into_iter().find(Term::is_term)
}

pub(crate) fn is_anyone_there() -> bool {
    io::stdin().is_terminal() && screen().is_some()
}

/// `None` when nobody is there, or the input has ended.
pub(crate) fn line(question: &str) -> io::Result<Option<String>> {
    let Some(screen) = screen().filter(|_| is_anyone_there()) else { return Ok(None) };
    screen.write_str(question)?;
    let mut answer = String::new();
    Ok((io::stdin().read_line(&mut answer)? > 0).then(|| answer.trim().to_owned()))
}

/// Yes or no. Any other answer is `None`, as is that of nobody.
pub(crate) fn answer(question: &str) -> io::Result<Option<bool>> {
    Ok(match line(question)?.unwrap_or_default().to_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    })
}

/// Without a person to ask, the answer is no.
pub(crate) fn is_confirmed(question: &str) -> io::Result<bool> {
    Ok(answer(&format!("{question} [y/N] "))? == Some(true))
}
