//! JUnit XML: a test case for each replay. A regression or a broken budget is a failure, and anything else an error.

use super::{Row, Status};
use crate::text::markup;

fn element(row: &Row) -> Option<&'static str> {
    match row.status {
        Status::Passed => None,
        Status::Regressed | Status::OverBudget => Some("failure"),
        Status::Failed | Status::Missing => Some("error"),
    }
}

fn case(row: &Row) -> String {
    let lines = |lines: Vec<&str>| lines.into_iter().map(markup).collect::<Vec<_>>().join("\n");
    let fault = element(row).map(|element| {
        let (kind, message) = (row.status.name(), markup(&row.faults().join(" ")));
        format!("      <{element} type=\"{kind}\" message=\"{message}\">{}</{element}>\n", lines(row.faults()))
    });
    let notes = row.budgets.iter().map(|budget| &budget.note).chain(&row.comparison).chain(&row.warnings);
    format!(
        "    <testcase classname=\"vklap\" name=\"{}\" time=\"{:.3}\">\n{}      <system-out>{}</system-out>\n    </testcase>\n",
        markup(&row.identity.stem),
        row.seconds,
        fault.unwrap_or_default(),
        lines(notes.map(String::as_str).collect()),
    )
}

pub fn xml(rows: &[Row]) -> String {
    let [failures, errors] =
        ["failure", "error"].map(|kind| rows.iter().filter(|row| element(row) == Some(kind)).count());
    let (tests, seconds) = (rows.len(), rows.iter().fold(0.0, |sum, row| sum + row.seconds));
    let totals = format!(r#"name="vklap" tests="{tests}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#);
    let (prolog, cases) = (r#"<?xml version="1.0" encoding="UTF-8"?>"#, rows.iter().map(case).collect::<String>());
    format!("{prolog}\n<testsuites {totals}>\n  <testsuite {totals}>\n{cases}  </testsuite>\n</testsuites>\n")
}
