//! Curves in the unit square, and bars.

use daymark_vision::Point;

use super::{Figure, Ink, escaped};

/// The side of the plotted square, the room for labels beside it, and a line of text, in pixels.
const SIDE: f32 = 280.0;
const MARGIN: f32 = 48.0;
const LINE: f32 = 18.0;

/// Longer labels are cut short.
const LABEL_CHARS: usize = 22;

/// One curve. Both coordinates run from 0 to 1.
pub(crate) struct Line {
    pub name: String,
    pub points: Vec<Point>,
}

/// Plots `lines` against the axes named across and up.
pub(crate) fn curves(title: &str, [across, up]: [&str; 2], lines: &[Line]) -> Figure {
    let place = |[x, y]: Point| [MARGIN + x * SIDE, LINE + (1.0 - y) * SIDE];
    let mut figure = Figure::blank(SIDE + MARGIN + LINE, SIDE + MARGIN + LINE * (1 + lines.len()) as f32);
    for tick in (0..=5).map(|n| n as f32 / 5.0) {
        let ([x, y], [left, bottom]) = (place([tick, tick]), place([0.0, 0.0]));
        figure.draw(format!("<path class=\"grid\" d=\"M{x} {LINE}v{SIDE}M{left} {y}h{SIDE}\"/>"));
        label(&mut figure, [x, bottom + LINE], "middle", &tick.to_string());
        label(&mut figure, [left - 6.0, y + 4.0], "end", &tick.to_string());
    }
    label(&mut figure, [MARGIN + SIDE / 2.0, SIDE + 3.0 * LINE], "middle", across);
    label(&mut figure, [MARGIN, LINE - 6.0], "start", up);
    for (n, line) in lines.iter().enumerate() {
        let mut points: Vec<_> = line.points.iter().map(|&point| place(point).map(f32::round)).collect();
        points.dedup();
        figure.line(&points, Ink::nth(n));
        let y = SIDE + MARGIN + LINE * (n as f32 + 1.5);
        figure.line(&[[MARGIN, y - 4.0], [MARGIN + LINE, y - 4.0]], Ink::nth(n));
        label(&mut figure, [MARGIN + LINE + 6.0, y], "start", &line.name);
    }
    figure.captioned(title)
}

/// A bar for each named value, which is not negative.
pub(crate) fn bars(title: &str, values: &[(String, f64)]) -> Figure {
    let (left, most) = (3.0 * MARGIN, values.iter().map(|(_, value)| *value).fold(1.0, f64::max));
    let mut figure = Figure::blank(left + SIDE + MARGIN, LINE * values.len() as f32 + 6.0);
    for (n, (name, value)) in values.iter().enumerate() {
        let (top, length, colour) = (LINE * n as f32 + 4.0, (value / most) as f32 * SIDE, Ink::Blue.code());
        figure.draw(format!("<rect x=\"{left}\" y=\"{top}\" width=\"{length:.1}\" height=\"14\" fill=\"{colour}\"/>"));
        label(&mut figure, [left - 6.0, top + 11.0], "end", name);
        label(&mut figure, [left + length + 6.0, top + 11.0], "start", &((value * 100.0).round() / 100.0).to_string());
    }
    figure.captioned(title)
}

fn label(figure: &mut Figure, [x, y]: Point, anchor: &str, text: &str) {
    let mut shown: String = text.chars().take(LABEL_CHARS).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    let (shown, whole) = (escaped(shown), escaped(text));
    figure
        .draw(format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{shown}<title>{whole}</title></text>"));
}
