//! `followthrough eval`.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use followthrough_judge::eval::Report;
use followthrough_judge::{Verdict, assess};
use followthrough_runtime::config::parse_jsonc;
use followthrough_runtime::{Error, judging};
use followthrough_transcript::{Turn, stored};
use serde_json::{Value, json};

use crate::judge::{all_read, for_each_stop};
use crate::offline::OfflineJudge;
use crate::{Failure, Terminal, printable};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Cases with an `expect` of "continue" or "stop"; - is standard input
    file: PathBuf,
    /// Decide by evidence alone
    #[arg(long, group = "model")]
    no_model: bool,
    /// Write an {id, prompt} line for each case that a model would be asked about
    #[arg(long, group = "model", value_name = "OUT")]
    write_prompts: Option<PathBuf>,
    /// Take the model's answers from {id, answer} lines
    #[arg(long, group = "model", value_name = "IN")]
    answers: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: &Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    let is_live = !arguments.no_model && arguments.write_prompts.is_none() && arguments.answers.is_none();
    let judge = OfflineJudge::new(terminal.workspace(), is_live);
    if is_live && !judge.has_model() {
        terminal.complain("no model is set up (judge.endpoint or ANTHROPIC_API_KEY), so unsure stops stay unsure");
    }
    if let Some(out) = &arguments.write_prompts {
        return write_prompts(&judge, &arguments.file, out, terminal);
    }
    let answers = arguments.answers.as_ref().map(|path| read_answers(&terminal.directory.join(path))).transpose()?;
    let mut results = Vec::new();
    let faults = for_each_stop(&arguments.file, terminal, |stop, terminal| {
        let (verdict, fault) = match &answers {
            Some(answers) => with_answer(&judge, &stop.turn, answers.get(&stop.turn.id)),
            None => judge.judge(&stop.turn),
        };
        fault.inspect(|fault| terminal.complain(&format!("{} stays unsure: {fault}", verdict.id)));
        let label = stop.case.as_ref().and_then(|case| case.expect.as_deref());
        if let Some(label) = label.filter(|label| !matches!(*label, "continue" | "stop")) {
            terminal.complain(&format!(
                "{} is not scored: `expect` is {label:?}; use \"continue\" or \"stop\"",
                verdict.id
            ));
        }
        results.extend(stop.case.map(|case| (case, verdict)));
        Ok(())
    })?;
    if !results.iter().any(|(case, _)| case.expect.is_some()) {
        all_read(faults)?;
        let file = arguments.file.display();
        return Err(Failure::Message(format!(
            "{file} has no labelled case; give each an `expect` of \"continue\" or \"stop\""
        )));
    }
    let report = Report::new(&results);
    let text = if arguments.json { json!(report).to_string() } else { printable(&report.to_string()) };
    writeln!(terminal.out, "{}", text.trim_end())?;
    all_read(faults)
}

fn with_answer(judge: &OfflineJudge, turn: &Turn, answer: Option<&String>) -> (Verdict, Option<String>) {
    let context = judge.context(turn);
    let assessment = assess(turn, &context);
    match answer.map(|answer| judging::settle(&assessment, answer)) {
        _ if !judge.would_ask(&assessment.verdict) => (assessment.verdict, None),
        Some(Ok(verdict)) => (verdict, None),
        Some(Err(error)) => (assessment.verdict, Some(error)),
        None => (assessment.verdict, Some("there is no answer for it".to_owned())),
    }
}

fn write_prompts(judge: &OfflineJudge, cases: &Path, out: &Path, terminal: &mut Terminal) -> Result<(), Failure> {
    let path = terminal.directory.join(out);
    if path
        .canonicalize()
        .is_ok_and(|out| terminal.directory.join(cases).canonicalize().is_ok_and(|cases| cases == out))
    {
        return Err(Failure::Message("the prompts would overwrite the cases; name another file".to_owned()));
    }
    let mut lines = Vec::new();
    let faults = for_each_stop(cases, terminal, |stop, _| {
        let context = judge.context(&stop.turn);
        let assessment = assess(&stop.turn, &context);
        if judge.would_ask(&assessment.verdict) {
            lines.push(json!({ "id": stop.turn.id, "prompt": assessment.prompt() }));
        }
        Ok(())
    })?;
    // A mistyped FILE must not empty the prompts of an earlier run.
    if faults == 0 || !lines.is_empty() {
        let write = |mut file: BufWriter<File>| {
            lines.iter().try_for_each(|line| writeln!(file, "{line}")).and_then(|()| file.flush())
        };
        File::create(&path).map(BufWriter::new).and_then(write).map_err(Error::file(&path))?;
        writeln!(terminal.out, "Wrote {} prompts to {}.", lines.len(), out.display())?;
    }
    all_read(faults)
}

/// An answer is the model's text, or the JSON object in it.
fn read_answers(path: &Path) -> Result<HashMap<String, String>, Failure> {
    let fail = |cause: String| Failure::Message(format!("cannot read {}: {cause}", path.display()));
    let content = stored::read_text(path).map_err(|error| fail(error.to_string()))?;
    let values = match parse_jsonc(&content) {
        Ok(Value::Array(items)) => items.into_iter().map(Ok).collect(),
        Ok(single) => vec![Ok(single)],
        Err(_) => content
            .trim_end()
            .lines()
            .map(|line| parse_jsonc(line.trim_matches(['\u{feff}', ',', ' '])))
            .collect::<Vec<_>>(),
    };
    let last = values.len().saturating_sub(1);
    let mut answers = HashMap::new();
    for (index, value) in values.into_iter().enumerate() {
        match value.as_ref().map(|value| (value, value["id"].as_str(), &value["answer"])) {
            Ok((Value::Null, ..)) => {}
            Ok((_, Some(id), Value::String(answer))) => drop(answers.insert(id.to_owned(), answer.clone())),
            Ok((_, Some(id), answer @ Value::Object(_))) => drop(answers.insert(id.to_owned(), answer.to_string())),
            // A torn last line: its case is reported as unanswered.
            Err(_) if index == last && index > 0 => {}
            _ => return Err(fail(format!("line {} is not a JSON object with `id` and `answer`", index + 1))),
        }
    }
    Ok(answers)
}
