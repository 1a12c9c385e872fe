//! The costliest few draws and passes, as pictures.

use crate::{
    canvas::*,
    report::thumbnails::{self, Pictured},
};

const COLUMNS: i32 = 3;
const GAP: i32 = 16;
const ROOM: [i32; 2] = [(RIGHT - LEFT - (COLUMNS - 1) * GAP) / COLUMNS, 200];

pub fn draw(canvas: &mut Canvas, all: &[Pictured]) {
    for ((heading, explanation), figures) in thumbnails::sections(all, COLUMNS as usize) {
        canvas.heading(heading, explanation);
        let (top, mut bottom) = (canvas.y, canvas.y);
        let height = figures.iter().map(|figure| figure.fitted(ROOM)[1]).max().unwrap_or(0);
        for (left, figure) in (0..).map(|column| LEFT + column * (ROOM[0] + GAP)).zip(&figures) {
            canvas.image(figure.address(), (left, top), figure.fitted(ROOM));
            canvas.y = top + height + 4;
            let place = (left, left + ROOM[0]);
            canvas.column(&figure.lead, place, 1, Pen::LEAD);
            canvas.column(&figure.title, place, 5, Pen::BODY);
            figure.notes.iter().for_each(|note| canvas.column(note, place, 1, Pen::NOTE));
            bottom = bottom.max(canvas.y);
        }
        canvas.y = bottom;
    }
}
