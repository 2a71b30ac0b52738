//! The findings and the options, as text or as JSON.

use std::env::consts::{ARCH, OS};

use console::Style;
use followthrough_runtime::config::Setting;
use serde::Serialize;
use serde_json::json;

use super::finding::{Finding, Status, counted};
use super::privacy::Privacy;
use super::scene::{Reader, Scene};

const RELEASE: &str = env!("CARGO_PKG_VERSION");
const MAX_VALUE_CHARACTERS: usize = 100;

/// Holds only what is safe to show.
pub(super) struct Report {
    lines: Vec<Line>,
    options: Vec<(Reader, Vec<Setting>)>,
}

#[derive(PartialEq, Serialize)]
struct Line {
    check: &'static str,
    #[serde(flatten)]
    finding: Finding,
}

impl Report {
    pub fn new(scene: &Scene, findings: Vec<(&'static str, Finding)>) -> Self {
        let privacy = Privacy::of(scene);
        let mut lines: Vec<Line> = Vec::new();
        for (check, Finding { status, message, fix }) in findings {
            let mut finding = Finding { status, message: privacy.text(&message), fix: fix.map(|it| privacy.text(&it)) };
            let is_same =
                |line: &&Line| line.finding.status == Status::Fault && line.finding.message == finding.message;
            if let Some(first) = lines.iter().find(is_same).filter(|first| first.check != check) {
                finding = Finding::note(format!("Not checked, because of the fault under {}.", first.check));
            }
            let line = Line { check, finding };
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        let shown = |Setting { key, value, source }: &Setting| Setting {
            key: key.clone(),
            value: privacy.value(value),
            source: source.as_deref().map(|source| privacy.text(source)),
        };
        let options = scene.views.iter().map(|view| (view.reader, view.settings.iter().map(shown).collect())).collect();
        Self { lines, options }
    }

    pub fn faults(&self) -> usize {
        self.lines.iter().filter(|line| line.finding.status == Status::Fault).count()
    }

    pub fn json(&self) -> String {
        let options: serde_json::Map<_, _> =
            self.options.iter().map(|(reader, settings)| (reader.id().to_owned(), json!(settings))).collect();
        json!({ "version": RELEASE, "ok": self.faults() == 0, "checks": self.lines, "options": options }).to_string()
    }

    pub fn text(&self, lists_defaults: bool, has_colour: bool) -> String {
        let style = Style::new().force_styling(has_colour);
        let mut text = format!("Followthrough {RELEASE} on {OS} {ARCH}\n\n");
        let is_plainly_off = |line: &&Line| line.finding.status == Status::Off && line.finding.message.is_empty();
        for Line { check, finding } in self.lines.iter().filter(|line| !is_plainly_off(line)) {
            text += &format!("{} {check:<9} {}\n", label(finding.status, &style), finding.message);
            if let Some(fix) = &finding.fix {
                text += &format!("{:16}{} {fix}\n", "", style.clone().bold().apply_to("Fix:"));
            }
        }
        let off: Vec<_> = self.lines.iter().filter(is_plainly_off).map(|line| line.check).collect();
        if !off.is_empty() {
            text += &format!("{} {}\n", label(Status::Off, &style), off.join(", "));
        }
        let is_agreed = self.options.windows(2).all(|pair| pair[0].1 == pair[1].1);
        for (reader, settings) in self.options.iter().take(if is_agreed { 1 } else { usize::MAX }) {
            let scope = if is_agreed { String::new() } else { format!(" in {}", reader.name()) };
            text += &by_source(settings, &scope, lists_defaults);
        }
        match self.faults() {
            0 => text + "\nNo faults.",
            faults => format!("{text}\n{}.", counted(faults, "fault", "faults")),
        }
    }
}

fn label(status: Status, style: &Style) -> String {
    let (word, style) = match status {
        Status::Ok => ("ok", style.clone().green()),
        Status::Off => ("off", style.clone().dim()),
        Status::Note => ("note", style.clone().yellow()),
        Status::Fault => ("FAULT", style.clone().red().bold()),
    };
    style.apply_to(format!("{word:<5}")).to_string()
}

fn by_source(settings: &[Setting], scope: &str, lists_defaults: bool) -> String {
    let mut listed: Vec<_> = settings.iter().filter(|setting| lists_defaults || setting.source.is_some()).collect();
    listed.sort_by_key(|setting| &setting.source);
    let mut text = String::new();
    for group in listed.chunk_by(|a, b| a.source == b.source) {
        let source = group[0].source.as_ref().map_or("by default".to_owned(), |source| format!("from {source}"));
        text += &format!("\nOptions{scope}, {source}:\n");
        for Setting { key, value, .. } in group {
            let value = value.to_string();
            text += &format!("  {key} = {}\n", console::truncate_str(&value, MAX_VALUE_CHARACTERS, "..."));
        }
    }
    text
}
