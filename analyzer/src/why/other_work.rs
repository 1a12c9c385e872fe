//! What can be said of a row without draws. No experiment runs on it, since later work may rely on all that it writes.

use super::{
    answer::{Answer, BoundBy},
    question::Question,
};
use crate::{
    breakdown::Kind,
    stats::ratio,
    text::{bytes, counted, number, percent, time},
};
use vklap_format::experiments::{DeviceLimits, Dispatch, Examined};

fn dispatch_notes(Question { row, size, .. }: &Question, dispatch: Dispatch, limits: &DeviceLimits) -> Vec<String> {
    let (Dispatch { invocations_in_group: each, shared_bytes, bound_bytes, .. }, mut notes) = (dispatch, Vec::new());
    let (which, cost) =
        (if row.calls > 1.0 { "Its first dispatch" } else { "It" }, ratio(row.alone_ns.0 as f64, row.calls));
    if size.groups > 0 {
        let most = limits.groups.map(|side| side.to_string()).join("x");
        notes.push(format!("{which} has {}; the device takes up to {most}.", size.text));
    }
    if each > 0 {
        let all = each.saturating_mul(size.groups);
        let in_all = if all > 0 { format!(", {} in all", number(all)) } else { String::new() };
        let (own, most) = (counted(each as usize, "invocation"), number(limits.invocations_in_group.into()));
        notes.push(format!("A group has {own}{in_all}; the device allows {most} in a group."));
    }
    let lanes = u64::from(limits.subgroup_size.max(1));
    if !each.is_multiple_of(lanes) {
        let idle = percent(1.0 - each as f64 / (each.div_ceil(lanes) as f64 * lanes as f64));
        notes.push(format!("Subgroups here have {lanes} lanes, so such a group leaves {idle} of its lanes idle."));
    }
    if shared_bytes > 0 {
        notes.push(format!(
            "A group shares {} of the {} allowed.",
            bytes(shared_bytes),
            bytes(limits.shared_bytes.into())
        ));
    }
    if let Some(rate) = limits.copied_bytes_per_second.filter(|_| bound_bytes > 0) {
        let (once, cost) = (time(bound_bytes as f64 / rate * 1e9), time(cost));
        notes.push(format!(
            "Its descriptors hold {}, and it need not touch them all. At the {} a second that a large copy reads and \
             writes here, touching each once takes {once}; a dispatch takes {cost}.",
            bytes(bound_bytes),
            bytes(rate as u64),
        ));
    }
    notes
}

pub fn explain(mut answer: Answer, question: &Question, examined: &Examined, limits: &DeviceLimits) -> Answer {
    let (bound_by, finding) = match (question.row.kind, examined.dispatch) {
        (Kind::Pass, _) => {
            (BoundBy::Transfer, "Bound by transfers: the pass loads, clears, stores and resolves its attachments")
        }
        (Kind::Calls, _) if question.row.mixed => {
            (BoundBy::Unknown, "What bounds it is unknown: its calls are of several kinds")
        }
        (Kind::Calls, Some(dispatch)) => {
            answer.notes = dispatch_notes(question, dispatch, limits);
            (BoundBy::Compute, "Bound by compute: it runs a compute shader")
        }
        (Kind::Calls, None) if question.moves_data() => {
            let rate = limits.copied_bytes_per_second.map(|rate| bytes(rate as u64));
            answer.notes.extend(rate.map(|rate| format!("A large copy reads and writes {rate} a second here.")));
            (BoundBy::Transfer, "Bound by transfers: it copies, fills or clears memory")
        }
        _ => (BoundBy::Unknown, "What bounds it is unknown: it has no work that an experiment can change"),
    };
    answer.conclude(bound_by, finding, 1.0)
}
