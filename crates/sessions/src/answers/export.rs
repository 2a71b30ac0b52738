//! A session as Markdown.

use followthrough_history::Part;
use followthrough_runtime::text::code_block;

use super::Asked;
use super::read::speaker;
use crate::{Result, show};

const LINE_BYTES: usize = 500;

pub fn markdown(asked: &mut Asked) -> Result<()> {
    let session = asked.session()?;
    let [id, title, project] = [&session.id, &session.title, &session.project].map(|text| show::line(text, LINE_BYTES));
    writeln!(asked.out, "# {}\n", if title.is_empty() { &id } else { &title })?;
    writeln!(asked.out, "- Session: {id}\n- Host: {}\n- Project: {project}", session.host.name())?;
    writeln!(asked.out, "- Time: {} to {} UTC", show::time(session.created), show::time(session.updated))?;
    let mut last_role = None;
    asked.each_message(&session, |asked, message| {
        let error =
            message.error.iter().map(|error| format!("**Error**\n\n{}", code_block(show::text(error).trim_end())));
        for block in message.parts.iter().map(block).chain(error).filter(|block| !block.is_empty()) {
            if last_role.replace(message.role) != Some(message.role) {
                writeln!(asked.out, "\n## {}", speaker(message.role))?;
            }
            writeln!(asked.out, "\n{block}")?;
        }
        Ok(())
    })?;
    // The file travels without what was said on stderr.
    for problem in &asked.skipped {
        writeln!(asked.out, "\n*Skipped: {}*", show::line(&problem.cause, LINE_BYTES))?;
    }
    Ok(())
}

fn block(part: &Part) -> String {
    match part {
        Part::Text(text) => show::text(text).trim_end().to_owned(),
        Part::Reasoning(text) => {
            show::text(text).trim().lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
        }
        Part::Tool(call) => {
            let texts = [show::input(call), show::text(&call.output)];
            let blocks = texts
                .iter()
                .filter(|text| !text.trim().is_empty())
                .map(|text| format!("\n\n{}", code_block(text.trim_end())));
            format!("**{}** ({}){}", show::line(&call.name, LINE_BYTES), show::status(call), blocks.collect::<String>())
        }
    }
}
