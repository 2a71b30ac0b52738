//! The only places where a lesson may be written.

use std::path::{Component, Path, PathBuf};

use followthrough_runtime::{Workspace, project};

use crate::backlog;

/// In the order in which a lesson should try them.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Surface {
    /// Any other file of the named skill.
    Script(String),
    Skill(String),
    Command,
    Hook,
    HookSettings,
    /// With the key under which its file lists servers.
    Mcp(&'static str),
    Subagent,
    Memory,
    /// Loaded into every session, so it takes two observations.
    Rules,
}

impl Surface {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Script(_) => "script",
            Self::Skill(_) => "skill",
            Self::Command => "command",
            Self::Hook | Self::HookSettings => "hook",
            Self::Mcp(_) => "MCP server",
            Self::Subagent => "subagent",
            Self::Memory => "memory",
            Self::Rules => "rules",
        }
    }

    /// Of a settings file only this key is read or written, which leaves permissions and providers alone.
    pub fn json_key(&self) -> Option<&'static str> {
        match self {
            Self::HookSettings => Some("hooks"),
            Self::Mcp(key) => Some(key),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Project,
    Agents,
    OpenCode,
    Claude,
    ClaudeMemory,
}

pub struct Base {
    pub path: PathBuf,
    pub layout: Layout,
    pub is_users: bool,
    /// Where its files must really be. A user may link their own folders; a cloned repository may not.
    real: PathBuf,
}

/// A file that may be written, with links resolved.
pub struct Target {
    pub path: PathBuf,
    pub surface: Surface,
}

pub struct Homes {
    /// The project's first.
    pub bases: Vec<Base>,
    directory: PathBuf,
    home: PathBuf,
}

impl Homes {
    pub fn of(workspace: &Workspace) -> Self {
        let (environment, directory) = (&workspace.environment, &workspace.directory);
        let mut bases = Vec::new();
        for parent in project::up_to_root(directory) {
            let real = real_path(parent).unwrap_or_else(|| parent.to_owned());
            let folders = [
                ("", Layout::Project),
                (".agents", Layout::Agents),
                (".opencode", Layout::OpenCode),
                (".claude", Layout::Claude),
            ];
            bases.extend(folders.map(|(name, layout)| Base {
                path: parent.join(name),
                layout,
                is_users: false,
                real: real.join(name),
            }));
        }
        let root = project::up_to_root(directory).last().unwrap_or(directory);
        let slug = root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let users = [
            (environment.home().join(".agents"), Layout::Agents),
            (environment.config_home().join("opencode"), Layout::OpenCode),
            (environment.claude_directory(), Layout::Claude),
            (environment.claude_directory().join("projects").join(slug).join("memory"), Layout::ClaudeMemory),
        ];
        for (path, layout) in users {
            bases.retain(|base| base.path != path);
            bases.extend(real_path(&path).map(|real| Base { path, layout, is_users: true, real }));
        }
        let foreign = if workspace.is_in_claude_code { Layout::OpenCode } else { Layout::ClaudeMemory };
        bases.retain(|base| base.layout != foreign);
        Self { bases, directory: directory.clone(), home: environment.home() }
    }

    /// `stated` is absolute, starts with `~/`, or is relative to the project.
    pub fn resolve(&self, stated: impl AsRef<Path>) -> Result<Target, &'static str> {
        let stated = stated.as_ref();
        let path = stated.strip_prefix("~").map_or_else(|_| self.directory.join(stated), |rest| self.home.join(rest));
        let base = self.bases.iter().find(|base| base.surface(&base.path, &path).is_some());
        let is_users = base.ok_or("it is not a place where lessons are kept")?.is_users;
        let real = real_path(&path).ok_or("it is a broken link")?;
        let mut alike = self.bases.iter().filter(|base| base.is_users == is_users);
        let surface = alike.find_map(|base| base.surface(&base.real, &real));
        Ok(Target { surface: surface.ok_or("a link leads it out of the places where lessons are kept")?, path: real })
    }

    /// The shortest form that [`Self::resolve`] reads.
    pub fn label(&self, path: &Path) -> String {
        let below = |folder: &Path| {
            path.strip_prefix(folder).or_else(|_| path.strip_prefix(real_path(folder).unwrap_or_default())).ok()
        };
        let short =
            below(&self.directory).map(Path::to_owned).or_else(|| Some(Path::new("~").join(below(&self.home)?)));
        short.as_deref().unwrap_or(path).display().to_string()
    }
}

impl Base {
    /// What `path` is, when this base is taken to be at `folder`.
    pub fn surface(&self, folder: &Path, path: &Path) -> Option<Surface> {
        let names = path.strip_prefix(folder).ok()?.components().map(plain_name).collect::<Option<Vec<_>>>()?;
        let file = *names.last()?;
        let is_rules = ["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md"].iter().any(|name| file.eq_ignore_ascii_case(name));
        let is_markdown = file.ends_with(".md");
        let surface = match (self.layout, names.as_slice()) {
            (_, [_]) if is_rules => Surface::Rules,
            (Layout::Project, [".mcp.json"]) => Surface::Mcp("mcpServers"),
            (Layout::Project | Layout::OpenCode, ["opencode.json" | "opencode.jsonc"]) => Surface::Mcp("mcp"),
            (Layout::Claude, ["settings.json" | "settings.local.json"]) => Surface::HookSettings,
            _ if file.eq_ignore_ascii_case(backlog::SHARED_NAME) || names.iter().any(|name| name.starts_with('.')) => {
                return None;
            }
            (Layout::ClaudeMemory, [_]) if is_markdown => Surface::Memory,
            (Layout::Project | Layout::ClaudeMemory, _) => return None,
            (_, ["skills" | "skill", name, "SKILL.md"]) => Surface::Skill((*name).to_owned()),
            (_, ["skills" | "skill", name, _, ..]) => Surface::Script((*name).to_owned()),
            (_, ["hooks", _, ..]) | (Layout::OpenCode, ["plugins" | "plugin", _]) => Surface::Hook,
            (_, ["commands" | "command", _, ..]) if is_markdown => Surface::Command,
            (_, ["agents" | "agent", _, ..]) if is_markdown => Surface::Subagent,
            (_, ["memory", _, ..]) if is_markdown => Surface::Memory,
            (_, ["rules", _, ..]) if is_markdown => Surface::Rules,
            _ => return None,
        };
        Some(if is_rules { Surface::Rules } else { surface })
    }
}

fn plain_name(component: Component<'_>) -> Option<&str> {
    let Component::Normal(name) = component else { return None };
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '.' | '-' | '_' | ' ');
    name.to_str().filter(|name| name.len() <= 200 && name.chars().all(is_plain) && !name.ends_with(['.', ' ']))
}

/// With the links resolved in as much of it as exists. `None` for a link to nothing.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let mut real = existing.canonicalize().ok()?;
    real.extend(path.strip_prefix(existing).ok()?);
    Some(real)
}
