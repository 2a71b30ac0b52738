//! The rules and the rubric that a project writes in prose.

use std::fs;
use std::path::Path;

use followthrough_transcript::{Action, Step, Turn, text};

use super::up_to_root;
use crate::files::read_optional;
use crate::{Environment, Workspace};

/// Of each group, the first that exists is read.
const RULE_FILES: [&[&str]; 2] =
    [&["AGENTS.md", ".opencode/AGENTS.md", "agents.md"], &["CLAUDE.md", ".claude/CLAUDE.md"]];
const RUBRIC_FILES: [&str; 4] = [".reflection.md", ".reflection.MD", "reflection.md", "reflection.MD"];
const SKILL_FOLDERS: [&str; 3] = [".opencode/skills", ".claude/skills", ".agents/skills"];
const MAX_SKILLS: usize = 8;

pub fn rules(environment: &Environment, directory: &Path, turn: &Turn) -> String {
    let skills = turn.since_request().iter().filter_map(|step| {
        let Step::Tool(call) = step else { return None };
        let Action::Skill(name) = call.action() else { return None };
        // OpenCode returns the skill's text as the call's result; Claude Code only names it.
        Some(skill_file(environment, directory, name).unwrap_or_else(|| call.output.clone()))
    });
    distinct(up_to_root(directory).flat_map(rule_files).chain(skills.take(MAX_SKILLS))).join("\n\n")
}

/// The rule files that the agent was given, nearest first. OpenCode reads a CLAUDE.md only where there is no AGENTS.md.
pub fn written_rules(workspace: &Workspace) -> Vec<String> {
    let for_each_folder = if workspace.is_in_claude_code { RULE_FILES.len() } else { 1 };
    distinct(up_to_root(&workspace.directory).flat_map(|folder| rule_files(folder).take(for_each_folder)))
}

fn rule_files(folder: &Path) -> impl Iterator<Item = String> {
    RULE_FILES.iter().filter_map(|names| first_text(folder, names))
}

/// CLAUDE.md is often a link to AGENTS.md.
fn distinct(all: impl Iterator<Item = String>) -> Vec<String> {
    let mut texts = Vec::new();
    for text in all {
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    texts
}

pub(super) fn rubric(directory: &Path) -> Option<String> {
    up_to_root(directory).find_map(|parent| first_text(parent, &RUBRIC_FILES))
}

fn skill_file(environment: &Environment, directory: &Path, name: &str) -> Option<String> {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_')) {
        return None;
    }
    let files = SKILL_FOLDERS.map(|folder| format!("{folder}/{name}/SKILL.md"));
    let files = files.each_ref().map(String::as_str);
    let in_project = up_to_root(directory).find_map(|parent| first_text(parent, &files));
    in_project
        .or_else(|| files.iter().find_map(|file| Some(text::prose(&read_optional(&environment.home().join(file))?))))
}

fn first_text(directory: &Path, names: &[&str]) -> Option<String> {
    // These texts go to a model, so a cloned repository must not be able to link them to files outside itself.
    let stays_inside = |path: &Path| {
        let root = up_to_root(directory).last().and_then(|root| fs::canonicalize(root).ok());
        fs::canonicalize(path).is_ok_and(|real| root.is_some_and(|root| real.starts_with(root)))
    };
    let paths = names.iter().map(|name| directory.join(name)).filter(|path| path.exists() && stays_inside(path));
    paths
        .filter_map(|path| read_optional(&path))
        .map(|content| text::prose(&content))
        .find(|text| !text.trim().is_empty())
}
