//! Lays out the reach, with an overlay on it, in another folder: a view, which any tool can check as it would the project.
//!
//! The project's own files are copied. Packages, build output and large binaries are shared, by links. A path that
//! leads into the reach, in a link or in a file such as a list of compiler commands, is made to lead into the view.
//! Tools may read only the view and what it shares, so a path that we miss is an error that shows, and not a check of
//! the wrong text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::overlay::{Content, Overlay};
use super::root::Root;
use super::rules::{Role, WalkRules};
use crate::base::deadline::{Deadline, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::base::limits;
use crate::base::path::normalize;
use crate::base::text::{inline_path, is_name_char};

const ACTIVITY: &str = "the project was being copied";

/// Makes `top` a view of the root's reach, and gives the root's place in it. A file that is already right is not
/// written, so that tools keep what they know of it.
pub(crate) fn write_view(
    root: &Root,
    rules: &WalkRules,
    overlay: &Overlay,
    top: &Path,
    deadline: &Deadline,
) -> Outcome<Root> {
    let mut layout = Layout { reach: root.reach(), rules, top, items: BTreeMap::new(), shared: Vec::new(), bytes: 0 };
    layout.add_folder(root.reach().path(), Role::Folder, deadline)?;
    if layout.bytes > limits::VIEW_BYTES {
        let most = limits::VIEW_BYTES >> 30;
        let message = format!("the repository holds more than {most} GiB, which is too much to copy for a check");
        return Err(Error::new(ErrorKind::Unsupported, message).into());
    }
    layout.apply(overlay);

    let cannot_write = |error: io::Error| {
        Error::new(ErrorKind::File, format!("cannot copy the project to {}: {error}", inline_path(top)))
    };
    let place = layout.in_view(root.path());
    layout.remove_leftovers(root.reach().path()).map_err(cannot_write)?;
    for (path, item) in &layout.items {
        deadline.check(ACTIVITY)?;
        layout.write(path, item).map_err(cannot_write)?;
    }
    fs::create_dir_all(&place).map_err(cannot_write)?;
    Ok(Root::in_view(top, &place, layout.shared))
}

struct Layout<'a> {
    reach: Root,
    rules: &'a WalkRules,
    top: &'a Path,
    /// By their paths on disk. A folder that holds something has no item, so it goes with its last file, as in git.
    items: BTreeMap<PathBuf, Item<'a>>,
    shared: Vec<PathBuf>,
    bytes: u64,
}

#[derive(Clone)]
enum Item<'a> {
    EmptyFolder,
    /// A link to what the disk has at this path.
    Shared(PathBuf),
    /// A link of the project's own, with what it holds.
    Link(PathBuf),
    CopyOf(PathBuf),
    Bytes(&'a [u8]),
}

impl<'a> Layout<'a> {
    fn add_folder(&mut self, folder: &Path, role: Role, deadline: &Deadline) -> Outcome<()> {
        deadline.check(ACTIVITY)?;
        let children = self.reach.list(folder, limits::TRACKED_ENTRIES).unwrap_or_default();
        if children.is_empty() {
            self.items.insert(folder.to_owned(), Item::EmptyFolder);
        }
        for child in children {
            let Ok(metadata) = fs::symlink_metadata(&child) else { continue };
            let entered = self.rules.role(&child, &metadata, role).filter(|role| role.is_entered());
            // An environment's scripts name its interpreter by full path, so their folder is entered too.
            let holds_scripts = role == Role::Environment && metadata.is_dir() && child.ends_with("bin");
            if let Some(inner) = entered.or(holds_scripts.then_some(Role::Environment)) {
                if role == Role::Folder && inner != Role::Folder {
                    self.shared.push(child.clone());
                }
                self.add_folder(&child, inner, deadline)?;
            } else if let Ok(target) = fs::read_link(&child) {
                self.items.insert(child, Item::Link(target));
            } else if metadata.is_file() && self.is_copied(&child, &metadata, role) {
                self.bytes += metadata.len();
                self.items.insert(child.clone(), Item::CopyOf(child));
            } else if metadata.is_file() || metadata.is_dir() {
                if role == Role::Folder {
                    self.shared.push(child.clone());
                }
                self.items.insert(child.clone(), Item::Shared(child));
            }
        }
        Ok(())
    }

    fn is_copied(&self, file: &Path, metadata: &Metadata, folder: Role) -> bool {
        let is_small = metadata.len() <= limits::SMALL_FILE_BYTES;
        if folder != Role::Folder {
            // An editable install is a small file among the packages that names a folder of the project.
            return is_small && self.reach.read_text(file).is_ok_and(|text| self.redirect_text(&text) != text);
        }
        let is_text = || {
            let mut start = Vec::new();
            let read = self.reach.open_file(file).map(|(file, _)| file.take(4096).read_to_end(&mut start));
            read.is_ok() && !start.contains(&0)
        };
        is_small || (metadata.len() <= limits::FILE_BYTES as u64 && is_text())
    }

    fn apply(&mut self, overlay: &'a Overlay) {
        let mut added = Vec::new();
        for (path, content) in overlay {
            let item = match content {
                Some(Content::Bytes(bytes)) => Some(Item::Bytes(bytes)),
                Some(Content::Link(target)) => Some(Item::Link(target.clone())),
                Some(Content::MovedFrom(origin)) => self.items.get(origin).cloned(),
                None => None,
            };
            added.extend(item.map(|item| (path, item)));
        }
        for path in overlay.keys() {
            self.items.remove(path);
        }
        for (path, item) in added {
            // Writing below a link would write wherever that leads.
            let is_leaf = |above: &Path| self.items.get(above).is_some_and(|item| !matches!(item, Item::EmptyFolder));
            if path.starts_with(self.reach.path()) && !path.ancestors().any(is_leaf) && !self.has_any_under(path) {
                self.items.insert(path.clone(), item);
            }
        }
    }

    fn has_any_under(&self, folder: &Path) -> bool {
        self.items.range(folder.to_owned()..).next().is_some_and(|(path, _)| path.starts_with(folder))
    }

    /// Removes what an earlier view had here, and this one has not or has as another kind.
    fn remove_leftovers(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(self.in_view(folder))?;
        for entry in fs::read_dir(self.in_view(folder))? {
            let entry = entry?;
            let (path, kind) = (folder.join(entry.file_name()), entry.file_type()?);
            let is_wanted = match self.items.get(&path) {
                Some(Item::Shared(_) | Item::Link(_)) => kind.is_symlink(),
                Some(Item::CopyOf(_) | Item::Bytes(_)) => kind.is_file(),
                Some(Item::EmptyFolder) | None => kind.is_dir() && self.has_any_under(&path),
            };
            match (is_wanted, kind.is_dir()) {
                (true, true) => self.remove_leftovers(&path)?,
                (true, false) => {}
                (false, true) => fs::remove_dir_all(entry.path())?,
                (false, false) => fs::remove_file(entry.path())?,
            }
        }
        Ok(())
    }

    fn write(&self, path: &Path, item: &Item<'_>) -> io::Result<()> {
        let place = self.in_view(path);
        let (bytes, original) = match item {
            Item::EmptyFolder => return fs::create_dir_all(place),
            Item::Shared(target) => return write_link(&place, target),
            Item::Link(target) => return write_link(&place, &self.redirect_link(path, target)),
            Item::Bytes(bytes) => (Cow::Borrowed(*bytes), path),
            Item::CopyOf(original) => match self.reach.read_bytes(original) {
                Ok(bytes) => (Cow::Owned(bytes), original.as_path()),
                // Tools cannot read it in the project either.
                Err(_) => return remove_if_present(&place),
            },
        };
        let is_own_source = (self.rules.is_source)(path) && !self.shared.iter().any(|it| path.starts_with(it));
        let redirected = str::from_utf8(&bytes).ok().filter(|_| !is_own_source).map(|text| self.redirect_text(text));
        let bytes = redirected.as_ref().map_or(&*bytes, |text| text.as_bytes());
        if fs::read(&place).is_ok_and(|present| present == bytes) {
            return Ok(());
        }
        fs::create_dir_all(place.parent().unwrap_or(self.top))?;
        fs::write(&place, bytes)?;
        let mode = fs::symlink_metadata(original).map_or(0, |metadata| metadata.permissions().mode());
        fs::set_permissions(place, Permissions::from_mode(0o600 | (mode & 0o100)))
    }

    fn in_view(&self, path: &Path) -> PathBuf {
        self.top.iter().chain(self.reach.relative(path)).collect()
    }

    fn redirect_link(&self, link: &Path, target: &Path) -> PathBuf {
        let full = normalize(&link.parent().unwrap_or(link).join(target));
        if !full.starts_with(self.reach.path()) {
            full
        } else if target.is_absolute() {
            self.in_view(&full)
        } else {
            target.to_owned()
        }
    }

    fn redirect_text(&self, text: &str) -> String {
        replace_path(text, &self.reach.path().to_string_lossy(), &self.top.to_string_lossy())
    }
}

/// Replaces `from` where it begins a path: not in `src/app` or in `/apple`, if it is `/app`.
fn replace_path(text: &str, from: &str, to: &str) -> String {
    let is_path_char = |c: char| is_name_char(c) || "-./@~".contains(c);
    let mut result = String::new();
    let mut done = 0;
    for (at, _) in text.match_indices(from) {
        let before = &text[done..at];
        let lead = &before[before.trim_end_matches(is_path_char).len()..];
        let is_flag = lead.starts_with('-') && !lead.contains('/');
        let is_start = lead.is_empty() || is_flag || before.ends_with("file://");
        let is_whole = !text[at + from.len()..].starts_with(|c: char| c != '/' && is_path_char(c));
        result += before;
        result += if is_start && is_whole { to } else { from };
        done = at + from.len();
    }
    result + &text[done..]
}

fn write_link(link: &Path, target: &Path) -> io::Result<()> {
    if fs::read_link(link).is_ok_and(|present| present == target) {
        return Ok(());
    }
    remove_if_present(link)?;
    fs::create_dir_all(link.parent().unwrap_or(link))?;
    symlink(target, link)
}

fn remove_if_present(file: &Path) -> io::Result<()> {
    match fs::remove_file(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::WALK_RULES;

    #[test]
    fn a_path_is_replaced_only_where_it_begins_one() {
        let text = r#"/app -I/app/inc "/app/a.c" file:///app x=/app/b src/app ./app /apple /app.d"#;
        let expected = r#"/v -I/v/inc "/v/a.c" file:///v x=/v/b src/app ./app /apple /app.d"#;
        assert_eq!(replace_path(text, "/app", "/v"), expected);
    }

    #[test]
    fn a_view_has_the_overlay_and_leads_back_to_packages_alone() {
        let folder = tempfile::tempdir().unwrap();
        let [project, top] = ["project", "view"].map(|name| folder.path().canonicalize().unwrap().join(name));
        let editable = format!("{}/src", project.display());
        let files = [
            ("src/a.py", "old"),
            ("src/gone/b.py", "moved"),
            ("env/pyvenv.cfg", ""),
            ("env/lib/python3/site-packages/own.pth", &*editable),
            ("env/lib/python3/site-packages/other/c.py", "package"),
        ];
        for (name, text) in files {
            fs::create_dir_all(project.join(name).parent().unwrap()).unwrap();
            fs::write(project.join(name), text).unwrap();
        }
        symlink(project.join("src"), project.join("alias")).unwrap();
        let through_link = "env/lib/python3/site-packages/other/c.py";
        let overlay = Overlay::from([
            (project.join("src/a.py"), Some(Content::Bytes(b"new".into()))),
            (project.join("src/gone/b.py"), None),
            (project.join("src/b.py"), Some(Content::MovedFrom(project.join("src/gone/b.py")))),
            (project.join(through_link), Some(Content::Bytes(b"overwritten".into()))),
        ]);
        let root = Root::open(&project).unwrap();
        let read = |name: &str| fs::read_to_string(top.join(name)).ok();

        let view = write_view(&root, &WALK_RULES, &overlay, &top, &Deadline::none()).unwrap();
        assert_eq!(view.shared(), [project.join("env")]);
        assert_eq!(["alias/a.py", "src/b.py", through_link].map(|it| read(it).unwrap()), ["new", "moved", "package"]);
        assert_eq!(read("env/lib/python3/site-packages/own.pth").unwrap(), format!("{}/src", top.display()));
        assert!(!top.join("src/gone").exists());

        write_view(&root, &WALK_RULES, &Overlay::new(), &top, &Deadline::none()).unwrap();
        for (name, text) in files {
            assert_eq!(fs::read_to_string(project.join(name)).unwrap(), text);
        }
        assert_eq!(
            ["src/a.py", "src/gone/b.py", "src/b.py"].map(read),
            [Some("old".into()), Some("moved".into()), None]
        );
    }
}
