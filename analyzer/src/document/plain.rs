//! A document for the terminal, and as Markdown.

use super::part::{Part, Table};
use crate::text::{inert, markdown as escaped, number, shortened};
use unicode_width::UnicodeWidthStr;

const TERMINAL_CELL: usize = 56;
const MARKDOWN_CELL: usize = 120;

pub fn terminal(title: &str, parts: &[Part]) -> String {
    let mut lines = vec![inert(title)];
    for part in parts {
        match part {
            Part::Heading(text) => lines.extend([String::new(), inert(text)]),
            Part::Paragraph(text) => lines.push(inert(text)),
            Part::List(items) => lines.extend(items.iter().map(|(item, _)| format!("  {}", inert(item)))),
            Part::Table(table) => lines.extend(aligned(table).into_iter().chain(rest(table))),
            Part::Difference(own) => lines.extend(own.iter().map(|line| format!("  {}", inert(line)))),
            Part::Picture(_) | Part::Figures(_) | Part::Links(_) | Part::Views(_) => {}
        }
    }
    lines.join("\n")
}

pub fn markdown(title: &str, parts: &[Part]) -> String {
    let mut blocks = vec![format!("## {}", escaped(title))];
    for part in parts {
        match part {
            Part::Heading(text) => blocks.push(format!("### {}", escaped(text))),
            Part::Paragraph(text) => blocks.push(escaped(text)),
            Part::List(items) => {
                blocks
                    .push(items.iter().map(|(item, _)| format!("- {}", escaped(item))).collect::<Vec<_>>().join("\n"));
            }
            Part::Table(table) => blocks.extend([markdown_table(table)].into_iter().chain(rest(table))),
            Part::Difference(lines) => blocks.push(fenced(lines)),
            Part::Picture(_) | Part::Figures(_) | Part::Links(_) | Part::Views(_) => {}
        }
    }
    blocks.join("\n\n") + "\n"
}

/// Only a fence at least as long as its first ends a block.
fn fenced(lines: &[String]) -> String {
    let text = Vec::from_iter(lines.iter().map(|line| inert(line))).join("\n");
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).fold(2, usize::max) + 1);
    format!("{fence}diff\n{text}\n{fence}")
}

/// The header, then the rows.
fn cells(table: &Table, columns: usize) -> Vec<Vec<String>> {
    let header = table.columns.iter().map(|column| shortened(column, columns)).collect();
    let rows = table.rows.iter().map(|row| row.iter().map(|cell| shortened(cell.shown(), columns)).collect());
    [header].into_iter().chain(rows).collect()
}

fn rest(table: &Table) -> Option<String> {
    (table.omitted > 0).then(|| format!("… and {} more.", number(table.omitted as u64)))
}

fn aligned(table: &Table) -> Vec<String> {
    let cells = cells(table, TERMINAL_CELL);
    let mut lines = vec![String::new(); cells.len()];
    for column in 0..table.columns.len() {
        let width = cells.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let numeric = table.is_numeric(column);
        for (line, row) in lines.iter_mut().zip(&cells) {
            let (cell, padding) = (row[column].as_str(), " ".repeat(width - row[column].width()));
            line.extend(if numeric { ["  ", &padding, cell] } else { ["  ", cell, &padding] });
        }
    }
    lines.into_iter().map(|line| line.trim_end().to_owned()).collect()
}

fn markdown_table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let row = |row: &Vec<String>| line(row.iter().map(|cell| escaped(cell)).collect());
    let mut lines: Vec<_> = cells(table, MARKDOWN_CELL).iter().map(row).collect();
    let rule = (0..table.columns.len()).map(|column| if table.is_numeric(column) { "--:" } else { "---" }.to_owned());
    lines.insert(1, line(rule.collect()));
    lines.join("\n")
}
