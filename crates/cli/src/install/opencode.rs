//! Our entries in the config files of both OpenCodes.

use std::path::Path;

use followthrough_runtime::Environment;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstStringLit};

use super::document::{Document, unusable};
use super::receipt::Receipt;
use crate::Failure;
use crate::config_file::{property, set};
use crate::hosts::opencode::{CONFIG_FILES, LISTS, OLD_CONFIG_FILE, TERMINAL_FILES, default_folder, user_folder};
use crate::hosts::{Kind, is_same_place};

/// OpenCode 1 writes it into a file that lacks it, which would then count as edited by the user.
const SCHEMA: &str = "https://opencode.ai/config.json";

/// The files that these versions read, with `spec` listed for each.
pub(super) fn add(
    kinds: &[Kind],
    spec: &str,
    receipt: &Receipt,
    environment: &Environment,
) -> Result<Vec<Document>, Failure> {
    let folder = user_folder(environment);
    let open = |name: &str| Document::open(folder.join(name), &Kind::OpenCode1.syntax());
    let mut documents = CONFIG_FILES.into_iter().map(open).collect::<Result<Vec<_>, _>>()?;
    let editor = Editor { spec, receipt };
    let mut key_of_second = "plugin";
    if kinds.contains(&Kind::OpenCode1) {
        let is_merged = folder == default_folder(environment);
        let old = is_merged.then(|| open(OLD_CONFIG_FILE)).transpose()?;
        let mut found = lists(old.iter().chain(&documents), &LISTS[..1])?;
        if is_merged {
            // Only the last list counts here, so a new one would hide the user's plugins.
            found.drain(..found.len().saturating_sub(1));
            key_of_second = "plugins";
        }
        editor.add(&found, || new_list(last_existing(&documents), "plugin", Some(SCHEMA)));

        let terminal = TERMINAL_FILES.into_iter().map(open).collect::<Result<Vec<_>, _>>()?;
        // The host moves these keys to a new tui.json, but not if there is one already.
        let has_old_keys = |object: CstObject| ["theme", "keybinds", "tui"].iter().any(|key| object.get(key).is_some());
        let awaits_move = !terminal[0].exists() && documents.iter().filter_map(Document::object).any(has_old_keys);
        let home = if awaits_move { &terminal[1] } else { last_existing(&terminal) };
        editor.add(&lists(&terminal, &LISTS[..1])?, || new_list(home, "plugin", None));
        documents.extend(old.into_iter().chain(terminal));
    }
    if kinds.contains(&Kind::OpenCode2) {
        let read = &documents[..CONFIG_FILES.len()];
        editor.add(&lists(read, &LISTS)?, || new_list(last_existing(read), key_of_second, Some(SCHEMA)));
    }
    Ok(documents)
}

pub(super) fn remove(document: &Document, receipt: &Receipt) {
    let lists = document.object().into_iter().flat_map(|object| LISTS.map(|key| property(&object, key)));
    for entry in lists.flatten().filter_map(|list| list.array_value()).flat_map(|list| list.elements()) {
        if spec_of(&entry).is_some_and(|(_, spec)| receipt.is_ours(&spec, document.folder())) {
            entry.remove();
        }
    }
}

/// A list of plugins, with the folder that its relative paths start from.
type List<'a> = (CstArray, &'a Path);

struct Editor<'a> {
    spec: &'a str,
    receipt: &'a Receipt,
}

impl Editor<'_> {
    /// An entry that is there keeps its place and its options.
    fn add(&self, lists: &[List], new_list: impl FnOnce() -> CstArray) {
        let mut is_listed = false;
        for (list, base) in lists {
            for (node, spec) in list.elements().iter().filter_map(spec_of) {
                let is_ours = self.receipt.is_ours(&spec, base);
                is_listed |= is_ours;
                if is_ours && spec != self.spec && !is_same_place(&spec, base, Path::new(self.spec)) {
                    node.replace_with(self.spec.into());
                }
            }
        }
        if !is_listed {
            lists.last().map_or_else(new_list, |(list, _)| list.clone()).append(self.spec.into());
        }
    }
}

fn lists<'a>(documents: impl IntoIterator<Item = &'a Document>, keys: &[&str]) -> Result<Vec<List<'a>>, Failure> {
    let mut found = Vec::new();
    for document in documents {
        for key in keys {
            let Some(value) = document.object().and_then(|object| property(&object, key)?.value()) else { continue };
            let list = value.as_array().ok_or_else(|| unusable(&document.path, format!("`{key}` must be a list")))?;
            found.push((list, document.folder()));
        }
    }
    Ok(found)
}

fn last_existing(documents: &[Document]) -> &Document {
    documents.iter().rfind(|document| document.exists()).unwrap_or(&documents[0])
}

fn new_list(document: &Document, key: &str, schema: Option<&str>) -> CstArray {
    let object = document.object_or_create();
    if let Some(schema) = schema.filter(|_| !document.exists()) {
        set(&object, "$schema", schema.into());
    }
    object.append(key, CstInputValue::Array(Vec::new())).array_value_or_set()
}

/// An entry is `spec`, `[spec, options]` or `{package, options}`.
fn spec_of(entry: &CstNode) -> Option<(CstStringLit, String)> {
    let inner = entry.as_array().and_then(|pair| pair.elements().into_iter().next());
    let inner = inner.or_else(|| property(&entry.as_object()?, "package")?.value());
    let node = inner.as_ref().unwrap_or(entry).as_string_lit()?;
    let spec = node.decoded_value().ok()?;
    Some((node, spec))
}
