//! What implements a class or a method, and what must be renamed with a member. No server relates an override to the
//! member that it overrides, nor a protocol to the classes that conform to it.

use super::classes::{Class, Hierarchy};
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::error::{Error, ErrorKind};
use crate::base::text::inline;
use crate::extension::{FilePosition, Lookup, SymbolRef};
use crate::lsp::Feature;

pub(super) fn implementations(lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
    let hierarchy = Hierarchy::new(lookup);
    let definitions = match symbol.declaration {
        Some(_) => vec![FilePosition::at(lookup.files, &symbol.path, symbol.offset)?],
        None => lookup.definitions(&symbol.path, symbol.offset)?,
    };
    let mut found = Vec::new();
    for place in definitions {
        let Some(offset) = place.offset.filter(|_| lookup.files.info(&place.path).is_some()) else {
            // A dependency is not read, so its class is known only by its name, and the owner of its member not at all.
            if !lookup.server.client.offers(Feature::Implementations.capability())
                && symbol.name.starts_with(char::is_lowercase)
            {
                let message = format!(
                    "{} finds no overrides of a dependency's member: ask about its class",
                    lookup.server_name()
                );
                return Err(Error::new(ErrorKind::Unsupported, message).into());
            }
            for child in hierarchy.children(&symbol.name, &place)? {
                found.extend(subclasses(lookup, &hierarchy, &child)?);
            }
            continue;
        };
        if let Some(class) = hierarchy.class_at(&place.path, offset)? {
            found.extend(subclasses(lookup, &hierarchy, &class)?);
        } else if let Some(owner) = hierarchy.owner_of(&place.path, offset)? {
            for class in hierarchy.with_descendants(&owner)? {
                if let Some(member) = hierarchy.member(&class, &symbol.name)? {
                    found.push(FilePosition::at(lookup.files, &class.file, member.at)?);
                }
            }
        }
    }
    Ok(found)
}

/// With the class itself.
fn subclasses(lookup: &Lookup<'_>, hierarchy: &Hierarchy<'_, '_>, class: &Class) -> Outcome<Vec<FilePosition>> {
    let place = |class: &Class| Ok(FilePosition::at(lookup.files, &class.file, class.declaration.at)?);
    hierarchy.with_descendants(class)?.iter().map(place).collect()
}

/// The members that override this one or that it overrides, those that share a base with them, and so on.
pub(super) fn renamed_together(lookup: &Lookup<'_>, symbol: &SymbolRef, new_name: &str) -> Outcome<Vec<SymbolRef>> {
    let hierarchy = Hierarchy::new(lookup);
    // A name that starts with two underscores is special, or private to its class.
    let owner = hierarchy.owner_of(&symbol.path, symbol.offset)?.filter(|_| !symbol.name.starts_with("__"));
    let Some(owner) = owner else { return Ok(Vec::new()) };
    refuse_foreign_override(lookup, &hierarchy, &owner, &symbol.name)?;
    let (mut family, mut relatives) = (vec![owner], Vec::new());
    let mut next = 0;
    while let Some(class) = family.get(next).cloned() {
        next += 1;
        for neighbour in neighbours(&hierarchy, &class, &symbol.name)? {
            if hierarchy.member(&neighbour, new_name)?.is_some() && neighbour != family[0] {
                let (class, name) = (inline(&neighbour.declaration.name), inline(new_name));
                let message = format!("the related class `{class}` already declares `{name}`: send another name");
                return Err(Error::new(ErrorKind::InvalidArgument, message).into());
            }
            if let Some(member) = hierarchy.member(&neighbour, &symbol.name)?.filter(|_| !family.contains(&neighbour)) {
                relatives.push(SymbolRef::declared_in(&neighbour.file, &member));
                family.push(neighbour);
            }
        }
    }
    Ok(relatives)
}

/// The classes whose members meet this one's: those above it, those below, and the other bases of those.
fn neighbours(hierarchy: &Hierarchy<'_, '_>, class: &Class, member: &str) -> Outcome<Vec<Class>> {
    let mut all = hierarchy.protocols_of(class, member)?;
    for descendant in hierarchy.with_descendants(class)? {
        all.extend(hierarchy.with_ancestors(&descendant)?);
    }
    Ok(all)
}

/// A dependency would go on calling the old name, and no checker would object.
fn refuse_foreign_override(
    lookup: &Lookup<'_>,
    hierarchy: &Hierarchy<'_, '_>,
    class: &Class,
    name: &str,
) -> Outcome<()> {
    for ancestor in hierarchy.with_ancestors(class)? {
        for base in hierarchy.bases(&ancestor)?.iter().filter(|base| lookup.files.info(&base.path).is_none()) {
            let outline = unless_refused(lookup.server.document_symbols(&base.path))?.unwrap_or_default();
            let line = base.position.line() - 1;
            let declared = outline.iter().find(|it| (it.span.start.line()..=it.span.end.line()).contains(&line));
            if let Some(base) = declared.filter(|it| it.children.iter().any(|member| member.name == name)) {
                let (name, base) = (inline(name), inline(&base.name));
                let message =
                    format!("`{name}` overrides a member of `{base}`, which is outside the project: keep its name");
                return Err(Error::new(ErrorKind::OutsideFolder, message).into());
            }
        }
    }
    Ok(())
}
