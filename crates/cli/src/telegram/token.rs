//! Where the bot's token comes from. Never the command line, which other users and the shell's history can read.

use std::io::{self, BufRead, IsTerminal, Read};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use followthrough_runtime::config::Secret;
use followthrough_transcript::text;

use super::failure;
use crate::asking::screen;
use crate::{Failure, Terminal};

const VARIABLE: &str = "TELEGRAM_BOT_TOKEN";
const HOW_TO_GET_ONE: &str = "In Telegram, open https://t.me/BotFather, send /newbot and choose a name.\n\
    It answers with a token, which is the bot's password.";
const MAX_LINE_BYTES: u64 = 4096;
/// A script or an agent may leave stdin open and never write to it.
const PATIENCE: Duration = Duration::from_secs(60);
const PATIENCE_WITH_A_TOKEN_AT_HAND: Duration = Duration::from_secs(3);

/// What is typed or piped in wins over the variable, and that over the token in use.
pub(super) fn obtain(in_use: Option<&Secret>, terminal: &mut Terminal) -> Result<Secret, Failure> {
    let stated = terminal.environment.get(VARIABLE).map(|token| (Secret::from(token.to_owned()), VARIABLE));
    let at_hand = stated.or(in_use.map(|token| (token.clone(), "your config")));
    if at_hand.is_none() {
        writeln!(terminal.out, "{HOW_TO_GET_ONE}\n")?;
    }
    terminal.out.flush()?;
    let given = if !io::stdin().is_terminal() {
        piped(if at_hand.is_some() { PATIENCE_WITH_A_TOKEN_AT_HAND } else { PATIENCE })
    } else if let Some(screen) = screen() {
        let keep = at_hand.as_ref().map(|(_, origin)| format!(", or press Enter for the one in {origin}"));
        screen.write_str(&format!("Paste the token (it stays hidden){}: ", keep.unwrap_or_default()))?;
        screen.read_secure_line()?
    } else {
        String::new()
    };
    if !given.trim().is_empty() {
        return Ok(given.into());
    }
    let (token, origin) =
        at_hand.ok_or_else(|| failure(format!("no token was given. Paste it, pipe it in, or set {VARIABLE}.")))?;
    writeln!(terminal.out, "Using the token in {origin}.")?;
    Ok(token)
}

/// The first line that is not blank.
fn piped(patience: Duration) -> String {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        let (mut input, mut bytes) = (io::stdin().lock().take(MAX_LINE_BYTES), Vec::new());
        // The writer may keep the pipe open. In UTF-16, a line end may have come by half.
        let first = |bytes: &[u8]| {
            let text = text::decode(bytes).replace('\u{fffd}', "");
            text.split(['\n', '\r']).map(str::trim).find(|line| !line.is_empty()).map(str::to_owned)
        };
        while first(&bytes).is_none() && input.read_until(b'\n', &mut bytes).is_ok_and(|length| length > 0) {}
        sender.send(first(&bytes).unwrap_or_default())
    });
    lines.recv_timeout(patience).unwrap_or_default()
}
