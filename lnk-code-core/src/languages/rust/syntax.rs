//! Finds a file's conditional code, and the other files that it declares.
//!
//! It goes by tokens and not by grammar, so that it sees into the arguments of macros too.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::cfg::{self, Cfg};

/// What begins with one of these words ends with its body, whatever commas come first.
const ITEMS_WITH_BODIES: &[&str] = &["enum", "extern", "fn", "impl", "mod", "struct", "trait", "union"];
/// What begins with one of these words ends at a semicolon, whatever braces come first.
const STATEMENTS: &[&str] = &["const", "let", "static", "type", "use"];

#[derive(Default)]
pub(super) struct Syntax {
    pub(super) regions: Vec<Region>,
    pub(super) links: Vec<Link>,
}

/// Code under a `cfg`.
#[derive(Clone)]
pub(super) struct Region {
    pub(super) lines: RangeInclusive<u32>,
    /// With those of the regions around it.
    pub(super) condition: Cfg,
}

/// A `mod name;` or an `include!`.
pub(super) struct Link {
    /// After the names of the inline modules around it.
    pub(super) path: PathBuf,
    pub(super) kind: LinkKind,
    pub(super) condition: Cfg,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LinkKind {
    ModuleByName,
    ModuleByPath,
    Include,
}

/// Tokens that stand side by side, and what holds for all of them.
struct Block {
    tokens: Vec<TokenTree>,
    condition: Cfg,
    /// The inline modules around it.
    folder: PathBuf,
}

impl Syntax {
    /// Text that is not made of tokens has nothing, and the compiler says why.
    pub(super) fn of(text: &str) -> Syntax {
        let mut syntax = Syntax::default();
        let tokens = text.parse::<TokenStream>().unwrap_or_default().into_iter().collect();
        let mut blocks = vec![Block { tokens, condition: Cfg::ALWAYS, folder: PathBuf::new() }];
        while let Some(block) = blocks.pop() {
            syntax.scan(block, &mut blocks);
        }
        // Otherwise this thread would keep every text that it has read.
        proc_macro2::extra::invalidate_current_thread_spans();
        syntax
    }

    fn scan(&mut self, Block { tokens, mut condition, folder }: Block, blocks: &mut Vec<Block>) {
        let mut at = 0;
        while at < tokens.len() {
            let mut length = 1;
            let mut enter = |tokens: Vec<TokenTree>, condition| {
                self.regions.push(Region { lines: lines(&tokens), condition: Cfg::clone(&condition) });
                blocks.push(Block { tokens, condition, folder: folder.clone() });
            };
            match &tokens[at..] {
                [hash, bang, TokenTree::Group(attribute), ..] if is(hash, "#") && is(bang, "!") => {
                    if let Some(own) = condition_in(attribute) {
                        condition = condition.and(own);
                        self.regions.push(Region { lines: lines(&tokens), condition: condition.clone() });
                    }
                    length = 3;
                }
                // The branches of a `cfg_if!`.
                [word, hash, TokenTree::Group(attribute), body, rest @ ..] if is(word, "if") && is(hash, "#") => {
                    if let Some(own) = condition_in(attribute) {
                        enter(vec![body.clone()], condition.and(own.clone()));
                        let others = &rest[..else_length(rest)];
                        if let [_, branches @ ..] = others {
                            enter(branches.to_vec(), condition.and(Cfg::Not(own.into())));
                        }
                        length = 4 + others.len();
                    }
                }
                [word, bang, TokenTree::Group(arms), ..] if is(word, "cfg_select") && is(bang, "!") => {
                    for (body, own) in select_arms(arms) {
                        enter(body, condition.and(own));
                    }
                    length = 3;
                }
                [hash, TokenTree::Group(_), ..] if is(hash, "#") => {
                    let (attributes, rest) = split_attributes(&tokens[at..]);
                    let conditions: Vec<Cfg> = attributes.iter().filter_map(|it| condition_in(it)).collect();
                    let item = if conditions.is_empty() { &[] } else { &rest[..item_length(rest)] };
                    let condition = condition.and(Cfg::All(conditions));
                    for (path, own) in attributes.iter().filter_map(|attribute| path_in(attribute)) {
                        let (path, condition) = (folder.join(path), condition.and(own));
                        self.links.push(Link { path, kind: LinkKind::ModuleByPath, condition });
                    }
                    length = 2 * attributes.len() + item.len();
                    if !item.is_empty() {
                        let lines = lines(&tokens[at..at + length]);
                        self.regions.push(Region { lines, condition: condition.clone() });
                        blocks.push(Block { tokens: item.to_vec(), condition, folder: folder.clone() });
                    }
                }
                [word, TokenTree::Ident(name), end, ..] if is(word, "mod") => {
                    let path = folder.join(name.to_string().trim_start_matches("r#"));
                    match end {
                        TokenTree::Group(body) => {
                            blocks.push(Block { tokens: inside(body), condition: condition.clone(), folder: path })
                        }
                        _ => self.links.push(Link { path, kind: LinkKind::ModuleByName, condition: condition.clone() }),
                    }
                    length = 3;
                }
                [word, bang, TokenTree::Group(path), ..] if is(word, "include") && is(bang, "!") => {
                    let path = path.stream().to_string().trim_matches('"').into();
                    self.links.push(Link { path, kind: LinkKind::Include, condition: condition.clone() });
                    length = 3;
                }
                [TokenTree::Group(group), ..] => {
                    blocks.push(Block { tokens: inside(group), condition: condition.clone(), folder: folder.clone() })
                }
                _ => {}
            }
            at += length;
        }
    }
}

/// Whether the token is this word or mark.
fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        TokenTree::Group(_) | TokenTree::Literal(_) => false,
    }
}

fn is_body(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn inside(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

fn lines(tokens: &[TokenTree]) -> RangeInclusive<u32> {
    let first = tokens.first().map_or(0, |token| token.span().start().line);
    first as u32..=tokens.last().map_or(0, |token| token.span().end().line) as u32
}

fn split_attributes(mut tokens: &[TokenTree]) -> (Vec<&Group>, &[TokenTree]) {
    let mut attributes = Vec::new();
    while let [hash, TokenTree::Group(attribute), rest @ ..] = tokens
        && is(hash, "#")
    {
        attributes.push(attribute);
        tokens = rest;
    }
    (attributes, tokens)
}

/// Reads `[cfg(...)]`.
fn condition_in(attribute: &Group) -> Option<Cfg> {
    match &inside(attribute)[..] {
        [name, TokenTree::Group(condition)] if is(name, "cfg") => {
            Cfg::parse(cfg::arguments(condition.stream()).first()?)
        }
        _ => None,
    }
}

/// Reads `[path = "..."]` and `[cfg_attr(..., path = "...")]`.
fn path_in(attribute: &Group) -> Option<(String, Cfg)> {
    let path = |tokens: &[TokenTree]| match tokens {
        [name, _, TokenTree::Literal(path)] if is(name, "path") => Some(path.to_string().replace('"', "")),
        _ => None,
    };
    match &inside(attribute)[..] {
        [name, TokenTree::Group(list)] if is(name, "cfg_attr") => {
            let arguments = cfg::arguments(list.stream());
            let (condition, attributes) = arguments.split_first()?;
            Some((attributes.iter().find_map(|attribute| path(attribute))?, Cfg::parse(condition)?))
        }
        tokens => Some((path(tokens)?, Cfg::ALWAYS)),
    }
}

/// How many tokens make up the item, statement, field or arm at the start.
fn item_length(tokens: &[TokenTree]) -> usize {
    let lead = || tokens.iter().take_while(|token| !matches!(token, TokenTree::Punct(_)) && !is_body(token));
    let begins_with = |words: &[&str]| lead().any(|token| words.iter().any(|word| is(token, word)));
    let has_body = begins_with(ITEMS_WITH_BODIES);
    let is_statement = !has_body && begins_with(STATEMENTS);
    for (index, token) in tokens.iter().enumerate() {
        let goes_on = tokens.get(index + 1).is_some_and(|next| ["else", "=", ".", "|"].iter().any(|it| is(next, it)));
        let ends_at_body = is_body(token) && !is_statement && !goes_on;
        if is(token, ";") || ends_at_body || (is(token, ",") && !has_body && !is_statement) {
            return index + 1;
        }
    }
    tokens.len()
}

/// How many tokens make up the `else` branches at the start.
fn else_length(tokens: &[TokenTree]) -> usize {
    if tokens.first().is_some_and(|word| is(word, "else")) { item_length(tokens) } else { 0 }
}

/// The body of each arm of a `cfg_select!`, and when it is the one chosen.
fn select_arms(arms: &Group) -> Vec<(Vec<TokenTree>, Cfg)> {
    let tokens = inside(arms);
    let (mut rest, mut earlier, mut arms) = (&tokens[..], Vec::new(), Vec::new());
    while let Some(arrow) = rest.windows(2).position(|pair| is(&pair[0], "=") && is(&pair[1], ">")) {
        let (pattern, after) = (&rest[usize::from(is(&rest[0], ","))..arrow], &rest[arrow + 2..]);
        let is_default = matches!(pattern, [word] if is(word, "_"));
        let own = Cfg::parse(pattern).filter(|_| !is_default).unwrap_or(Cfg::ALWAYS);
        let (body, others) = after.split_at(item_length(after));
        arms.push((body.to_vec(), Cfg::Not(Cfg::Any(earlier.clone()).into()).and(own.clone())));
        earlier.push(own);
        rest = others;
    }
    arms
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line that ends in `// off` must be in a region that is off on Unix, and no other.
    #[test]
    fn a_condition_covers_its_item_and_no_more() {
        let text = r##"
            #[cfg(windows)] // off
            impl<A, B> Pair<A, B> where A: Copy, B: Copy { // off
                fn first() {} // off
            } // off
            const TEXT: &str = r#" #[cfg(windows)] "#;
            struct Handle {
                #[cfg(not(unix))] raw: usize, // off
                #[cfg(unix)] fd: i32,
            }
            fn run() {
                #[cfg(any())] let point = Point { x: 1 } // off
                    + other; // off
                match key {
                    #[cfg(windows)] Key { code } => { // off
                    } // off
                    _ => {}
                }
            }
            cfg_if! {
                if #[cfg(windows)] { // off
                } // off
                else if #[cfg(unix)] {
                }
                else { // off
                } // off
            }
            cfg_select! {
                unix => { mod unix; },
                _ => { mod other; } // off
            }
        "##;
        let options = ["unix".to_owned()].into();
        let regions = Syntax::of(text).regions;
        for (line, number) in text.lines().zip(1..) {
            let is_off = regions.iter().any(|it| it.lines.contains(&number) && !it.condition.holds(&options));
            assert_eq!(is_off, line.ends_with("// off"), "{line}");
        }
    }
}
