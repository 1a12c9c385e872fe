//! A picture that grows downwards, drawn by plotters once its height is known.
//!
//! The viewer picks the font, so text is measured with widths that the common sans-serif fonts stay within.

use crate::text;
use plotters::{
    coord::{ranged1d::Ranged, types::RangedCoordf64},
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use unicode_width::UnicodeWidthChar;

pub const WIDTH: i32 = 1000;
pub const LEFT: i32 = 24;
pub const RIGHT: i32 = WIDTH - LEFT;
pub const LINE: i32 = 18;

pub const PAPER: RGBColor = RGBColor(0xff, 0xff, 0xff);
pub const INK: RGBColor = RGBColor(0x1f, 0x23, 0x28);
pub const FAINT: RGBColor = RGBColor(0x59, 0x63, 0x6e);
pub const GRID: RGBColor = RGBColor(0xdd, 0xe2, 0xe8);
pub const PALE: RGBColor = RGBColor(0xb6, 0xd4, 0xf5);
pub const BLUE: RGBColor = RGBColor(0x2f, 0x7b, 0xd9);
pub const ORANGE: RGBColor = RGBColor(0xd9, 0x7a, 0x0b);
pub const RED: RGBColor = RGBColor(0xcf, 0x22, 0x2e);
pub const GREEN: RGBColor = RGBColor(0x1a, 0x7f, 0x37);
pub const SERIES: [RGBColor; 6] =
    [BLUE, ORANGE, RGBColor(0x2a, 0xa1, 0x98), RGBColor(0xa3, 0x71, 0xf7), RGBColor(0xdb, 0x61, 0xa2), FAINT];

/// Text on a tint. Neither changes in the dark.
const ON_TINT: RGBColor = RGBColor(0x10, 0x14, 0x18);
const TINTS: [RGBColor; 6] = [
    RGBColor(0x9e, 0xc5, 0xf0),
    RGBColor(0xf5, 0xc0, 0x84),
    RGBColor(0x98, 0xd8, 0xc8),
    RGBColor(0xcd, 0xb8, 0xf2),
    RGBColor(0xf2, 0xb0, 0xc8),
    RGBColor(0xd6, 0xd9, 0x8c),
];

pub fn tint(number: usize) -> RGBColor {
    TINTS[number % TINTS.len()]
}

/// What replaces each colour for a reader who prefers dark. The paper is opaque, so either suits any page.
const DARK: [(RGBColor, &str); 7] = [
    (PAPER, "#0d1117"),
    (INK, "#e6edf3"),
    (FAINT, "#9198a1"),
    (GRID, "#30363d"),
    (PALE, "#24466e"),
    (RED, "#ff7b72"),
    (GREEN, "#3fb950"),
];

#[derive(Clone, Copy)]
pub struct Pen {
    size: f64,
    bold: bool,
    color: RGBColor,
    anchor: HPos,
}

impl Pen {
    pub const BODY: Self = Self { size: 12.0, bold: false, color: INK, anchor: HPos::Left };
    pub const NOTE: Self = Self::BODY.colored(FAINT);
    pub const SMALL: Self = Self { size: 11.0, ..Self::NOTE };
    pub const LEAD: Self = Self { size: 13.0, ..Self::BODY };
    const HEADING: Self = Self { size: 14.0, bold: true, ..Self::BODY };
    pub const TITLE: Self = Self { size: 18.0, ..Self::HEADING };

    pub const fn colored(self, color: RGBColor) -> Self {
        Self { color, ..self }
    }

    pub fn right(self) -> Self {
        Self { anchor: HPos::Right, ..self }
    }

    pub fn centered(self) -> Self {
        Self { anchor: HPos::Center, ..self }
    }

    fn advance(self, c: char) -> f64 {
        let ems = match c {
            'i' | 'j' | 'l' | 'I' | '.' | ',' | '\'' | ' ' => 0.32,
            'f' | 't' | 'r' | ':' | ';' | '/' | '\\' | '|' | '!' | '(' | ')' | '[' | ']' | '-' => 0.41,
            'm' | 'W' | '@' | '%' | '…' => 1.0,
            'w' | 'M' | '#' | '+' | '<' | '=' | '>' | '^' | '~' | '×' | '±' => 0.86,
            'A'..='Z' | '&' => 0.78,
            'c' | 's' | 'z' | 'k' | 'v' | 'x' | 'y' => 0.59,
            ' '..='~' | 'µ' => 0.64,
            _ => [0.0, 1.0, 1.3][c.width().unwrap_or(1).min(2)],
        };
        ems * self.size * if self.bold { 1.14 } else { 1.0 }
    }

    pub fn width(self, text: &str) -> i32 {
        text.chars().map(|c| self.advance(c)).sum::<f64>().ceil() as i32
    }
}

type Point = (i32, i32);

enum Shape {
    Text(String, Point, Pen),
    Box([Point; 2], RGBColor),
    Line(Vec<Point>, RGBColor, u32),
    Dot(Point, i32, RGBColor),
}

/// Maps values to pixels.
pub struct Scale {
    values: RangedCoordf64,
    pixels: (i32, i32),
}

impl Scale {
    pub fn new(from: f64, to: f64, pixels: (i32, i32)) -> Self {
        Self { values: (from..if to > from { to } else { from + 1.0 }).into(), pixels }
    }

    pub fn at(&self, value: f64) -> i32 {
        let range = self.values.range();
        self.values.map(&value.clamp(range.start, range.end), self.pixels)
    }

    /// At most `most` round values.
    pub fn ticks(&self, most: usize) -> Vec<f64> {
        self.values.key_points(most)
    }
}

/// A time on an axis, without the zeros that only claim precision.
pub fn tick(nanos: f64) -> String {
    let shown = text::time(nanos);
    match shown.split_once(' ') {
        Some(("0", _)) => "0".into(),
        Some((value, unit)) if value.contains('.') => {
            format!("{} {unit}", value.trim_end_matches('0').trim_end_matches('.'))
        }
        _ => shown,
    }
}

pub struct Canvas {
    shapes: Vec<Shape>,
    /// As elements, since plotters takes only pixels.
    images: String,
    /// Where each chart of frames is, as a page reads it.
    frame_charts: Vec<String>,
    /// The run that is being drawn, from 0.
    pub run: usize,
    /// The top of the free space.
    pub y: i32,
}

impl Canvas {
    pub fn new() -> Self {
        Self { shapes: Vec::new(), images: String::new(), frame_charts: Vec::new(), run: 0, y: 16 }
    }

    /// `text` cut to `room` pixels, with its middle at the height of `at`.
    pub fn text(&mut self, text: &str, at: Point, room: i32, pen: Pen) {
        if !text.is_empty() && room >= 20 {
            self.shapes.push(Shape::Text(text::fitted(text, room.into(), |c| pen.advance(c)), at, pen));
        }
    }

    /// At least a pixel wide, so that nothing vanishes.
    pub fn bar(&mut self, (left, right): (i32, i32), top: i32, height: i32, color: RGBColor) {
        self.shapes.push(Shape::Box([(left, top), (right.max(left + 1), top + height)], color));
    }

    /// A box with its name in it, where there is room. Equal `tint`s give equal colours.
    pub fn tile(&mut self, ends: (i32, i32), top: i32, name: &str, tint: usize) {
        self.colored_tile(ends, top, name, self::tint(tint));
    }

    /// The same in any colour that is light enough for dark text.
    pub fn colored_tile(&mut self, (left, right): (i32, i32), top: i32, name: &str, color: RGBColor) {
        self.bar((left, right - i32::from(right - left > 2)), top, LINE - 1, color);
        let (pen, room) = (Pen::SMALL.colored(ON_TINT), right - left - 7);
        if room >= 120 || pen.width(name) * 3 <= room * 4 {
            self.text(name, (left + 3, top + LINE / 2), room, pen);
        }
    }

    pub fn line(&mut self, points: Vec<Point>, color: RGBColor, width: u32) {
        self.shapes.push(Shape::Line(points, color, width));
    }

    pub fn dot(&mut self, at: Point, radius: i32, color: RGBColor) {
        self.shapes.push(Shape::Dot(at, radius, color));
    }

    pub fn title(&mut self, text: &str, pen: Pen) {
        self.text(text, (LEFT, self.y + 14), RIGHT - LEFT, pen);
        self.y += 34;
    }

    pub fn heading(&mut self, text: &str, explanation: &str) {
        self.y += 14;
        self.line(vec![(LEFT, self.y), (RIGHT, self.y)], GRID, 1);
        self.y += 4;
        self.title(text, Pen::HEADING);
        self.y -= 8;
        self.paragraph(explanation, Pen::NOTE);
        self.y += 4;
    }

    /// Wraps at spaces.
    pub fn paragraph(&mut self, text: &str, pen: Pen) {
        self.column(text, (LEFT, RIGHT), usize::MAX, pen);
    }

    /// The same between `left` and `right`. The last of the `most` lines is cut.
    pub fn column(&mut self, text: &str, (left, right): (i32, i32), most: usize, pen: Pen) {
        let mut lines = Vec::<String>::new();
        for word in text::inert(text).split(' ').filter(|word| !word.is_empty()) {
            let is_last = lines.len() >= most;
            match lines.last_mut() {
                Some(line) if is_last || pen.width(line) + pen.width(word) + 8 <= right - left => {
                    line.extend([" ", word])
                }
                _ => lines.push(word.to_owned()),
            }
        }
        for line in lines {
            self.text(&line, (left, self.y + LINE / 2), right - left, pen);
            self.y += LINE;
        }
    }

    /// `address` is a `data:` one, which needs no escaping.
    pub fn image(&mut self, address: String, (x, y): Point, [width, height]: [i32; 2]) {
        self.images +=
            &format!("<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" href=\"{address}\"/>\n");
    }

    /// The first `most` of `items`, and how many more there are.
    pub fn paragraphs(&mut self, items: &[String], most: usize, pen: Pen) {
        items.iter().take(most).for_each(|item| self.paragraph(item, pen));
        self.more(items.len(), most);
    }

    pub fn more(&mut self, count: usize, shown: usize) {
        if count > shown {
            self.paragraph(&format!("… and {} more.", text::number((count - shown) as u64)), Pen::NOTE);
        }
    }

    pub fn legend<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, RGBColor)>) {
        let mut x = LEFT;
        for (name, color) in entries {
            let width = Pen::NOTE.width(&text::inert(name)).clamp(20, 420);
            if x + 16 + width > RIGHT {
                (x, self.y) = (LEFT, self.y + LINE);
            }
            self.bar((x, x + 10), self.y + 4, 10, color);
            self.text(name, (x + 15, self.y + LINE / 2), width, Pen::NOTE);
            x += width + 32;
        }
        self.y += LINE + 4;
    }

    /// Upright grid lines from `top` to `bottom`, with their values below.
    pub fn grid(&mut self, scale: &Scale, (top, bottom): (i32, i32), name: impl Fn(f64) -> Option<String>) {
        for value in scale.ticks(((scale.pixels.1 - scale.pixels.0) / 64).max(2) as usize) {
            let (Some(name), x) = (name(value), scale.at(value)) else { continue };
            self.line(vec![(x, top), (x, bottom)], GRID, 1);
            let x = x.min(WIDTH - 4 - Pen::SMALL.width(&name) / 2);
            self.text(&name, (x, bottom + 10), 90, Pen::SMALL.centered());
        }
    }

    /// A chart's time axis from 0 to `most`, `height` tall at the top of the free space, with level grid lines.
    pub fn time_axis(&mut self, most: f64, (left, right): (i32, i32), height: i32) -> Scale {
        let scale = Scale::new(0.0, (most * 1.08).max(10.0), (self.y + height, self.y));
        for value in scale.ticks((height / 16) as usize) {
            let y = scale.at(value);
            self.line(vec![(left, y), (right, y)], GRID, 1);
            self.text(&tick(value), (left - 6, y), 60, Pen::SMALL.right());
        }
        scale
    }

    /// Lets a click between `top` and `bottom` open the frame that `frames` puts there.
    pub fn mark_frames(&mut self, frames: &Scale, (top, bottom): (i32, i32)) {
        let ((left, right), range) = (frames.pixels, frames.values.range());
        self.frame_charts.push(format!("{} {left} {right} {top} {bottom} {} {}", self.run, range.start, range.end));
    }

    pub fn svg(mut self) -> String {
        let images = std::mem::take(&mut self.images);
        let charts = self.frame_charts.join(",");
        let charts = if charts.is_empty() { charts } else { format!(" data-frames=\"{charts}\"") };
        let (mut svg, height) = (String::new(), self.y + 18);
        self.draw(SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)))
            .expect("a string takes any drawing");
        let rule = |(RGBColor(r, g, b), dark): (RGBColor, &str)| {
            let light = format!("#{r:02X}{g:02X}{b:02X}");
            format!("[fill=\"{light}\"]{{fill:{dark}}}[stroke=\"{light}\"]{{stroke:{dark}}}")
        };
        let style =
            format!("{charts}>\n<style>@media (prefers-color-scheme:dark){{{}}}</style>", DARK.map(rule).concat());
        svg.insert_str(svg.rfind("</svg>").expect("the drawing is closed"), &images);
        svg.replacen('>', &style, 1)
    }

    fn draw(self, backend: SVGBackend) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
        let area = backend.into_drawing_area();
        area.fill(&PAPER)?;
        for shape in self.shapes {
            match shape {
                Shape::Text(text, at, pen) => {
                    // plotters divides a size by 1.24 on its way into SVG.
                    let weight = if pen.bold { FontStyle::Bold } else { FontStyle::Normal };
                    let font = FontDesc::new(FontFamily::SansSerif, pen.size * 1.24, weight);
                    area.draw_text(&text, &font.color(&pen.color).pos(Pos::new(pen.anchor, VPos::Center)), at)
                }
                Shape::Box(corners, color) => area.draw(&Rectangle::new(corners, color.filled())),
                Shape::Line(points, color, width) => area.draw(&PathElement::new(points, color.stroke_width(width))),
                Shape::Dot(at, radius, color) => area.draw(&Circle::new(at, radius, color.filled())),
            }?;
        }
        area.present()
    }
}
