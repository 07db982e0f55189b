//! Writes the model out in each language. A line is marked wrong where it is written, so the truth needs no checker.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::model::{Call, Model, Module};
use super::{Language, configuration};

/// A file's text, and which of its lines hold an error.
#[derive(Clone, Debug, Default)]
pub(super) struct Source {
    pub(super) text: String,
    pub(super) errors: Vec<u32>,
    lines: u32,
}

impl Source {
    fn of(text: impl AsRef<str>) -> Source {
        let mut source = Source::default();
        source.add(text);
        source
    }

    fn add(&mut self, lines: impl AsRef<str>) {
        for line in lines.as_ref().split('\n') {
            self.text += line;
            self.text.push('\n');
            self.lines += 1;
        }
    }

    fn add_checked(&mut self, is_wrong: bool, line: impl AsRef<str>) {
        self.add(line);
        if is_wrong {
            self.errors.push(self.lines);
        }
    }

    fn add_either(&mut self, is_wrong: bool, right: &str, wrong: &str) {
        self.add_checked(is_wrong, if is_wrong { wrong } else { right });
    }
}

/// Every file of the project, by its path from `root`.
pub(super) fn render(language: Language, model: &Model, root: &Path) -> BTreeMap<String, Source> {
    let mut files = BTreeMap::new();
    for (path, text) in configuration::files(language, model, root) {
        files.insert(path.to_owned(), Source::of(text));
    }
    for (&id, module) in &model.modules {
        let view = View { model, module, id };
        let mut source = Source::default();
        let comment = if language == Language::Python { "# padding" } else { "// padding" };
        for _ in 0..module.padding {
            source.add(comment);
        }
        match language {
            Language::Rust => rust(&view, &mut source),
            Language::Go => go(&view, &mut source),
            Language::Python => python(&view, &mut source),
            Language::TypeScript => typescript(&view, &mut source),
            Language::Java => java(&view, &mut source),
            Language::C => {
                c(&view, &mut source);
                let header = format!("#pragma once\n\nint step{id}({});", view.parameters("int x", "int y"));
                files.insert(format!("m{id}.h"), Source::of(header));
            }
        }
        if module.is_lax {
            source.add_checked(model.breaks_strict_rule(module), lax_code(language, id));
        }
        files.insert(language.path(id), source);
    }
    files
}

/// One line, which is an error only under the strict setting of [`configuration::files`].
fn lax_code(language: Language, id: usize) -> String {
    match language {
        Language::Rust => format!("pub struct lax{id};"),
        Language::Go => format!("func Lax{id}() {{ for range 3 {{}} }}"),
        Language::Python => format!("def lax{id}(flag: bool) -> object: return flag and (n := 1), n"),
        Language::TypeScript => format!("export function lax{id}(x) {{ return x; }}"),
        Language::C => format!("int lax{id}(void) {{ return LAX; }}"),
        Language::Java => format!("class Lax{id} {{ java.util.List all; }}"),
    }
}

/// One module, as every language needs to see it.
struct View<'a> {
    model: &'a Model,
    module: &'a Module,
    id: usize,
}

impl View<'_> {
    fn parameters(&self, first: &str, second: &str) -> String {
        if self.module.wide { format!("{first}, {second}") } else { first.to_owned() }
    }

    fn sum(&self) -> &'static str {
        if self.module.wide { "x + y" } else { "x + 1" }
    }

    /// One line for each module that it calls. The line is wrong if that module is gone.
    fn imports(&self, source: &mut Source, line: impl Fn(usize) -> String) {
        for callee in self.module.calls.iter().map(|call| call.callee).collect::<BTreeSet<_>>() {
            source.add_checked(!self.model.modules.contains_key(&callee), line(callee));
        }
    }

    /// One line for each call. The line is wrong if its arguments do not fit, or as `dangling` says.
    fn calls(&self, source: &mut Source, dangling: Dangling, line: impl Fn(usize, &str) -> String) {
        for &call @ Call { callee, wide } in &self.module.calls {
            let is_unknown = dangling == Dangling::IsAnError && self.model.is_dangling(call);
            source.add_checked(
                is_unknown || self.model.is_mismatched(call),
                line(callee, if wide { "1, 2" } else { "1" }),
            );
        }
    }
}

/// What a checker makes of a call into a module that is gone.
#[derive(Clone, Copy, PartialEq)]
enum Dangling {
    IsAnError,
    BlamesTheImport,
}

fn rust(view: &View, source: &mut Source) {
    let (id, parameters, sum) = (view.id, view.parameters("x: i32", "y: i32"), view.sum());
    source.add(format!("pub fn step{id}({parameters}) -> i32 {{\n    {sum}\n}}\n\npub fn value{id}() -> i32 {{"));
    source.add_either(view.module.type_error, "    1234", "    \"no\"");
    // Each kind of error has a function of its own: rustc does not check borrows in a body with a type error.
    source.add(format!("}}\n\npub fn pair{id}(text: String) -> (String, String) {{"));
    source.add_either(view.module.borrow_error, "    (text.clone(), text)", "    (text, text)");
    source.add(format!("}}\n\npub fn run{id}() {{"));
    view.calls(source, Dangling::IsAnError, |n, arguments| format!("    crate::m{n}::step{n}({arguments});"));
    source.add("}");
}

fn go(view: &View, source: &mut Source) {
    let (id, parameters, sum) = (view.id, view.parameters("x int", "y int"), view.sum());
    source.add(format!("package m{id}\n"));
    view.imports(source, |n| format!("import \"sample/m{n}\""));
    source.add(format!("\nfunc Step{id}({parameters}) int {{\n\treturn {sum}\n}}\n\nfunc Value{id}() int {{"));
    source.add_either(view.module.type_error, "\treturn 1234", "\treturn \"no\"");
    source.add(format!("}}\n\nfunc Run{id}() {{"));
    view.calls(source, Dangling::BlamesTheImport, |n, arguments| format!("\tm{n}.Step{n}({arguments})"));
    source.add("}");
}

fn python(view: &View, source: &mut Source) {
    let (id, parameters, sum) = (view.id, view.parameters("x: int", "y: int"), view.sum());
    view.imports(source, |n| format!("import m{n}"));
    source.add(format!("\n\ndef step{id}({parameters}) -> int:\n    return {sum}\n\n\ndef value{id}() -> int:"));
    source.add_either(view.module.type_error, "    return 1234", "    return \"no\"");
    source.add(format!("\n\ndef run{id}() -> None:"));
    view.calls(source, Dangling::BlamesTheImport, |n, arguments| format!("    m{n}.step{n}({arguments})"));
    source.add("    return None");
}

fn typescript(view: &View, source: &mut Source) {
    let (id, parameters, sum) = (view.id, view.parameters("x: number", "y: number"), view.sum());
    view.imports(source, |n| format!("import * as m{n} from \"./m{n}\";"));
    source.add(format!("\nexport function step{id}({parameters}): number {{\n  return {sum};\n}}"));
    source.add(format!("\nexport function value{id}(): number {{"));
    source.add_either(view.module.type_error, "  return 1234;", "  return \"no\";");
    source.add(format!("}}\n\nexport function run{id}(): void {{"));
    view.calls(source, Dangling::BlamesTheImport, |n, arguments| format!("  m{n}.step{n}({arguments});"));
    source.add("}");
}

fn c(view: &View, source: &mut Source) {
    let (id, parameters, sum) = (view.id, view.parameters("int x", "int y"), view.sum());
    source.add(format!("#include \"m{id}.h\""));
    view.imports(source, |n| format!("#include \"m{n}.h\""));
    source.add(format!("\nint step{id}({parameters}) {{\n    return {sum};\n}}\n\nint value{id}(void) {{"));
    source.add_either(view.module.type_error, "    return 1234;", "    return nope;");
    source.add(format!("}}\n\nvoid run{id}(void) {{"));
    view.calls(source, Dangling::IsAnError, |n, arguments| format!("    step{n}({arguments});"));
    source.add("}");
}

fn java(view: &View, source: &mut Source) {
    let (id, parameters, sum) = (view.id, view.parameters("int x", "int y"), view.sum());
    source.add(format!("package app;\n\npublic class M{id} {{"));
    source.add(format!("    public static int step{id}({parameters}) {{\n        return {sum};\n    }}"));
    source.add(format!("\n    public static int value{id}() {{"));
    source.add_either(view.module.type_error, "        return 1234;", "        return \"no\";");
    source.add(format!("    }}\n\n    public static void run{id}() {{"));
    view.calls(source, Dangling::IsAnError, |n, arguments| format!("        M{n}.step{n}({arguments});"));
    source.add("    }\n}");
}
