//! Each level's script for small outlines. An outline is written a word for each step, and a script is shown as those
//! words with its operations among them.

use super::{outline::Boundary, *};
use vklap_format::{
    results::{Level, SiteKind},
    schema::role::{Edge, Work},
};

/// `[` and `]` are a command buffer, `(` and `)` a label, `{` and `}` a pass, `{!` one that cannot be split, `{?` one
/// that needs care and `{2`
/// one with two views. `mesh` and `own` are draws that cannot be counted. `query(` and `tile(` begin scopes, of
/// which the first can be hoisted, and `rest` is what `--only` leaves out. Any other word is a call that is not listed.
pub fn outline(text: &str, detail: Detail) -> Outline {
    let (mut outline, mut open, mut pass, mut views) = (Outline::default(), Vec::new(), None, None);
    for (step, word) in (0..).zip(text.split(' ')) {
        let [before, after] = [Side::Before, Side::After].map(|side| Position { step, side });
        let action = |work| ItemKind::Action { work, is_counted_by_program: word == "own" };
        let kind = match word {
            "[" => ItemKind::Buffer,
            "(" if detail >= Detail::Passes => ItemKind::Label,
            "]" | ")" if word == "]" || detail >= Detail::Passes => {
                outline.end(open.pop().unwrap(), before, views);
                continue;
            }
            "{" | "{!" | "{?" | "{2" if detail >= Detail::Passes => {
                views = Some(if word == "{2" { 2 } else { 1 });
                let splits = match word {
                    "{!" => Splits::No,
                    "{?" => Splits::WithCare,
                    _ => Splits::Anywhere,
                };
                let kind = ItemKind::Pass { is_selected: true, splits, views: [views.unwrap_or(1); 2] };
                pass = Some(outline.begin(Item { kind, pass: None, likeness: 0, size: 0 }, before, None));
                continue;
            }
            "}" if detail >= Detail::Passes => {
                views = None;
                outline.end(pass.take().unwrap(), after, None);
                continue;
            }
            _ if detail < Detail::Calls => continue,
            "draw" | "own" => action(Work::Draw),
            "mesh" => action(Work::MeshDraw),
            "dispatch" => action(Work::Dispatch),
            "copy" => action(Work::WriteBuffer),
            "sync" => ItemKind::Barrier,
            "query(" | "tile(" => ItemKind::Scope { edge: Edge::Begin, can_hoist: word == "query(" },
            ")query" | ")tile" => ItemKind::Scope { edge: Edge::End, can_hoist: word == ")query" },
            "rest" => ItemKind::Unlisted,
            _ => continue,
        };
        if matches!(kind, ItemKind::Buffer | ItemKind::Label) {
            open.push(outline.begin(Item { kind, pass: None, likeness: 0, size: 0 }, after, views));
        } else {
            let item = outline.begin(Item { kind, pass, likeness: word.len() as u64, size: 0 }, before, views);
            outline.end(item, after, views);
        }
    }
    outline
}

fn script(text: &str, level: Level, purpose: Purpose, quirks: Quirks) -> Script {
    let method = method(level, purpose, quirks, None);
    method.script(&outline(text, method.detail()))
}

/// `T` is a stamp, `|` a barrier, `<` and `>` a count, `S` a split, `B` and `E` the ends of a piece, `H` a hoist and `-` a skip.
pub fn shown(text: &str, script: &Script) -> String {
    assert!(script.ops.is_sorted_by_key(|op| op.0));
    let ops = |step, side| -> String {
        let here = script.ops.iter().filter(|op| op.0 == Position { step, side } && op.1 != Op::MayBreak);
        here.map(|op| match op.1 {
            Op::Stamp(_) => 'T',
            Op::Barrier => '|',
            Op::BeginCount(_) => '<',
            Op::EndCount(_) => '>',
            Op::SplitPass => 'S',
            Op::EndPiece => 'E',
            Op::Skip => '-',
            Op::BeginPiece => 'B',
            Op::Hoist => 'H',
            Op::ReadBack(_) | Op::Capture(..) | Op::Alter(_) | Op::MayBreak => {
                unreachable!("no method reads back, and places for a break are not shown")
            }
        })
        .collect()
    };
    let word = |(step, word)| format!("{}{word}{}", ops(step, Side::Before), ops(step, Side::After));
    (0..).zip(text.split(' ')).map(word).collect::<Vec<_>>().join(" ")
}

fn timed(text: &str, level: Level, quirks: Quirks) -> String {
    shown(text, &script(text, level, Purpose::Measure(1), quirks))
}

const FRAME: &str = "[ ( copy sync { bind draw draw } ) ]";
const GPU: Quirks = Quirks { delays_stamps: false, cannot_count_dispatches: false };
const SOFTWARE: Quirks = Quirks { delays_stamps: true, cannot_count_dispatches: true };

#[test]
fn the_frame_level_stamps_only_command_buffers() {
    assert_eq!(timed(FRAME, Level::Frame, GPU), "[T ( copy sync { bind draw draw } ) T]");
}

#[test]
fn the_pass_level_adds_passes_and_labels() {
    assert_eq!(timed(FRAME, Level::Pass, GPU), "[T (T copy sync T{ bind draw draw }T T) T]");
}

#[test]
fn the_call_level_stamps_each_action_and_barrier() {
    assert_eq!(timed(FRAME, Level::Call, GPU), "[T ( TcopyT TsyncT { bind TdrawT TdrawT } ) T]");
}

#[test]
fn a_software_driver_gets_a_barrier_after_each_stamp_outside_a_pass() {
    assert_eq!(timed("[ copy { draw } ]", Level::Call, SOFTWARE), "[T| T|copyT| { TdrawT } T|]");
}

#[test]
fn the_isolated_level_gives_each_draw_a_piece_between_barriers() {
    let expected = "[T ( |T|copy|T| sync S{E bind E|T|drawE|T| E|T|drawE|T| } ) T]";
    assert_eq!([GPU, SOFTWARE].map(|quirks| timed(FRAME, Level::Isolated, quirks)), [expected; 2]);
}

#[test]
fn a_pass_that_cannot_be_split_stands_in_for_its_draws() {
    let text = "[ {! draw draw } ]";
    let script = script(text, Level::Isolated, Purpose::Measure(1), GPU);
    assert_eq!(shown(text, &script), "[T |T|{! draw draw }|T| T]");
    assert_eq!(script.reported, [Some(SiteKind::CommandBuffer), Some(SiteKind::WholePass), None, None]);
}

#[test]
fn a_pass_without_a_selected_action_is_left_whole() {
    assert_eq!(timed("[ { other } {! other } ]", Level::Isolated, GPU), "[T { other } {! other } T]");
}

#[test]
fn a_stamp_takes_a_query_for_each_view_unless_it_is_between_pieces() {
    let slots = |level| script("[ {2 draw } ]", level, Purpose::Measure(1), GPU).slots;
    assert_eq!((slots(Level::Call), slots(Level::Isolated)), (vec![1, 2, 2, 1], vec![1; 4]));
}

#[test]
fn each_span_runs_from_its_items_start_to_its_end() {
    for level in [Level::Frame, Level::Pass, Level::Call, Level::Isolated] {
        let method = method(level, Purpose::Measure(1), SOFTWARE, None);
        let outline = outline(FRAME, method.detail());
        let script = method.script(&outline);
        assert_eq!(2 * script.spans.len(), script.slots.len());
        for span in &script.spans {
            for (edge, slot) in [(Edge::Begin, span.begin), (Edge::End, span.end)] {
                let is_it = |boundary: &&Boundary| (boundary.item, boundary.edge) == (span.item, edge);
                assert!(script.ops.contains(&(outline.boundaries.iter().find(is_it).unwrap().at, Op::Stamp(slot))));
            }
        }
    }
}

#[test]
fn the_counting_lap_counts_what_is_timed_and_can_be_counted() {
    let text = "[ copy dispatch { draw mesh own } {! draw } ]";
    let counted = |level, quirks| script(text, level, Purpose::Count, quirks);
    assert_eq!(shown(text, &counted(Level::Call, GPU)), "[ copy <dispatch> { <draw> mesh own } {! <draw> } ]");
    assert_eq!(shown(text, &counted(Level::Isolated, SOFTWARE)), "[ copy dispatch { <draw> mesh own } {! draw } ]");
    assert_eq!(counted(Level::Call, GPU).reported, script(text, Level::Call, Purpose::WarmUp, GPU).reported);
}

#[test]
fn an_emptied_method_keeps_its_stamps_and_barriers_and_skips_the_calls() {
    let (text, method) = ("[ bind dispatch ]", Emptied(method(Level::Isolated, Purpose::WarmUp, GPU, None)));
    assert_eq!(shown(text, &method.script(&outline(text, method.detail()))), "[T bind |T|-dispatch|T| T]");
}
