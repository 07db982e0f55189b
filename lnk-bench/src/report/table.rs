//! Lays out a table for a terminal or in Markdown, and escapes every field.

use lnk_testkit::one_line;

/// The first row is the heading.
pub(super) struct Table(Vec<Vec<String>>);

impl Table {
    pub(super) fn new(heading: impl IntoIterator<Item = impl AsRef<str>>) -> Table {
        let mut table = Table(Vec::new());
        table.row(heading);
        table
    }

    pub(super) fn row(&mut self, fields: impl IntoIterator<Item = impl AsRef<str>>) {
        self.0.push(fields.into_iter().map(|field| one_line(field.as_ref(), 1000)).collect());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.len() == 1
    }

    pub(super) fn text(&self) -> String {
        let width =
            |column| self.0.iter().filter_map(|row| row.get(column)).map(|it: &String| it.chars().count()).max();
        let widths: Vec<usize> = (0..).map_while(width).collect();
        let line = |row: &Vec<String>| {
            let fields: String = row.iter().zip(&widths).map(|(field, &width)| format!("  {field:width$}")).collect();
            format!("{}\n", fields.trim_end())
        };
        self.0.iter().map(line).collect()
    }

    pub(super) fn markdown(&self) -> String {
        let line =
            |row: &Vec<String>| row.iter().map(|field| format!("| {} ", markdown(field))).collect::<String>() + "|\n";
        let mut lines: Vec<_> = self.0.iter().map(line).collect();
        lines.insert(1, "|---".repeat(self.0[0].len()) + "|\n");
        lines.concat()
    }
}

/// One line that Markdown shows as it is: no link, image, tag or table cell can start in it.
pub(super) fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text, 2000).chars() {
        if "\\`*_[]<>|&#~$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// About three significant digits, or a dash for nothing.
pub(super) fn number(value: Option<f64>) -> String {
    match value {
        None => "-".into(),
        Some(value) if value >= 100.0 => format!("{value:.0}"),
        Some(value) if value >= 10.0 => format!("{value:.1}"),
        Some(value) => format!("{value:.2}"),
    }
}
