//! One metric as a dot plot in SVG. The scale is logarithmic, since subjects differ by orders of magnitude.

use anyhow::Result;
use lnk_testkit::one_line;
use plotters::prelude::*;

use super::distinct;
use super::table::number;
use crate::results::{Cell, Results};
use crate::subjects;

/// Okabe and Ito's colours, which stay distinct with colour blindness.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(140, 140, 140),
];
const ROW_HEIGHT: u32 = 44;
const FONT: (&str, u32) = ("sans-serif", 15);

/// A dot at each median, with a line to its p95. `None` where there is nothing to compare.
pub(super) fn medians(results: &Results, title: &str, cells: &[&Cell]) -> Result<Option<String>> {
    let is_drawable = |value: &f64| (1e-3..1e12).contains(value);
    let point = |cell: &Cell| cell.median().filter(is_drawable).zip(cell.p95().filter(is_drawable));
    let points: Vec<_> = cells.iter().filter_map(|&cell| Some((cell, point(cell)?))).collect();
    if points.len() < 2 || cells[0].unit == "%" {
        return Ok(None);
    }
    let cases = distinct(points.iter().map(|(cell, _)| cell.case.as_str()));
    let subjects = distinct(points.iter().map(|(cell, _)| cell.subject.as_str()));
    let least = points.iter().map(|(_, (median, _))| *median).fold(f64::MAX, f64::min);
    let most = points.iter().map(|(_, (_, p95))| *p95).fold(least, f64::max);
    let range = 10f64.powf((least / 1.2).log10().floor())..10f64.powf((most * 1.2).log10().ceil());

    let mut svg = String::new();
    let rows = u32::try_from(cases.len())?;
    let canvas = SVGBackend::with_string(&mut svg, (900, 110 + ROW_HEIGHT * rows)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let (top, area) = canvas.split_vertically(60);
    top.draw(&Text::new(one_line(title, 100), (10, 8), ("sans-serif", 19)))?;
    let mut chart = ChartBuilder::on(&area)
        .margin_right(30)
        .x_label_area_size(40)
        .y_label_area_size(270)
        .build_cartesian_2d(range.log_scale(), f64::from(rows)..0.0)?;
    let mut mesh = chart.configure_mesh();
    mesh.y_labels(0).max_light_lines(0).label_style(FONT).x_label_formatter(&|value| axis_label(*value)).draw()?;
    for (row, case) in (0..).map(f64::from).zip(&cases) {
        let edge = chart.x_range();
        chart.draw_series([PathElement::new([(edge.start, row), (edge.end, row)], BLACK.mix(0.2))])?;
        let y = chart.backend_coord(&(edge.start, row + 0.5)).1 - 66;
        area.draw(&Text::new(one_line(case, 40), (10, y), FONT))?;
        for (lane, subject) in (1..).map(f64::from).zip(&subjects) {
            let y = row + lane / (subjects.len() + 1) as f64;
            for &(cell, (median, p95)) in
                points.iter().filter(|(cell, _)| cell.case == *case && cell.subject == *subject)
            {
                let colour = colour(subject);
                let dot = if results.can_trust(cell) { colour.filled() } else { colour.stroke_width(1) };
                chart.draw_series([PathElement::new([(median, y), (p95, y)], colour)])?;
                chart.draw_series([Circle::new((median, y), 4, dot)])?;
            }
        }
    }
    for (x, subject) in (16..).step_by(100).zip(&subjects) {
        top.draw(&Circle::new((x, 44), 4, colour(subject).filled()))?;
        top.draw(&Text::new(one_line(subject, 12), (x + 9, 38), FONT))?;
    }
    if points.iter().any(|(cell, _)| !results.can_trust(cell)) {
        top.draw(&Circle::new((730, 44), 4, BLACK.stroke_width(1)))?;
        top.draw(&Text::new("not always right", (739, 38), FONT))?;
    }
    canvas.present()?;
    drop((chart, top, area, canvas));
    Ok(Some(svg))
}

/// A subject has the same colour in every plot.
fn colour(name: &str) -> RGBColor {
    let index = subjects::ALL.iter().position(|subject| subject.name() == name);
    index.and_then(|index| COLOURS.get(index)).copied().unwrap_or(COLOURS[7])
}

fn axis_label(value: f64) -> String {
    if value >= 1.0 { format!("{value:.0}") } else { number(Some(value)) }
}
