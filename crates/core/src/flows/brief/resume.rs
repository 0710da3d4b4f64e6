//! The `resume` operation: picks a task, gathers what its brief needs, and calls `brief` if the
//! task has a checkpoint or `trace_brief` if it is known only from session files.

use std::mem::take;
use std::thread;

use baton_api::Error;
use baton_api::constraint::GetConstraints;
use baton_api::work::{Brief, Resume, StatementKind};
use baton_log::Id;
use baton_recall::tokens::estimate;
use itertools::Itertools;

use super::checkpoint_brief::{self, BriefInput, Checked};
use super::choice::{self, Choice};
use super::layout::{self, Section, Urgency};
use super::nearby::Nearby;
use super::state_files::State;
use super::{claims, lookalikes, observation, other_tasks, quotations, test_claim, trace_brief};
use crate::flows::checkpoints::evidence::{self, Findings};
use crate::flows::checkpoints::landed::Candidate;
use crate::flows::checkpoints::set_aside;
use crate::flows::checkpoints::tasks::{self, Named, Task};
use crate::flows::search::TaskQuery;
use crate::flows::snapshots;
use crate::flows::verdict;
use crate::kernel::boundary::{Gate, WorkId};
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Failure, Result, ids, workspace};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::memory::relevant::{self, Relevant};
use crate::subjects::memory::{FactId, SeenFacts};
use crate::subjects::work::checkpoint::LoadedCheckpoint;
use crate::subjects::work::marks::{self, Shown};
use crate::subjects::work::survey::Item;
use crate::subjects::work::{self, CheckpointId, wording};
use crate::subjects::{handoff, init};

const DEFAULT_BUDGET: usize = 1000;
/// The smallest token budget accepted. With less, not even the ids and a few words would fit.
const SMALLEST_BUDGET: usize = 50;
const HEADS_READ: usize = 8;

/// Which task the caller wants a brief for.
#[derive(Clone, Copy)]
enum Selection<'a> {
    /// Let Baton choose the task, among those that match the search query if one is given.
    Best(Option<&'a str>),
    Named(Named),
}

impl<'a> Selection<'a> {
    fn new(work_id: Option<&str>, query: Option<&'a str>) -> Result<Self> {
        Ok(work_id.map(Named::parse).transpose()?.map_or(Self::Best(query), Self::Named))
    }
}

pub fn resume(call: &Call, input: Resume) -> Result<Brief> {
    let budget = input.token_budget.unwrap_or(DEFAULT_BUDGET);
    if budget < SMALLEST_BUDGET {
        let cause = format!("No brief fits a `token_budget` of {budget}.");
        return Err(Error::invalid(
            cause,
            format!("Give at least {SMALLEST_BUDGET}; 300 to 1000 is usual."),
        )
        .into());
    }
    let selection = Selection::new(input.work_id.as_deref(), input.query.as_deref())?;
    let rules = unchecked_rules(call, budget / 4)?;
    let Composed { mut brief, shown, facts } =
        compose(call, selection, budget - estimate(&rules), nothing(call, &input))?;
    brief.brief += &rules;
    call.shared.state::<SeenFacts>().note(call, facts);
    if let Some((task, checkpoints)) = shown {
        marks::shown(call, task, checkpoints);
    }

    Ok(brief)
}

/// The end of a brief: the rules that no check would enforce. The answer to a hook lists its rules separately instead.
fn unchecked_rules(call: &Call, budget: usize) -> Result<String> {
    if !call.caller.may_call::<GetConstraints>() {
        return Ok(String::new());
    }
    let rules = verdict::not_understood(call)?.into_iter();
    let lines = rules.map(|rule| format!("{}: {}", rule.declared_by, rule.assertion));
    let section =
        Section::quoted("Rules in force that Baton cannot check", Urgency::Warning, lines);
    let (text, _) = layout::fit(&mut [section], budget);
    Ok(if text.is_empty() { text } else { format!("\n{}", text.trim_end()) })
}

/// The brief for an event such as the start of a session. Unlike `resume`, it returns empty text
/// when there is nothing to resume.
pub fn briefing(
    call: &Call,
    work_id: Option<String>,
    budget: usize,
    by_hook: bool,
) -> Result<Brief> {
    let selection = Selection::new(work_id.as_deref(), None)?;
    let Composed { brief, shown, facts } =
        compose(call, selection, budget.max(SMALLEST_BUDGET), "")?;
    match by_hook {
        true => call.shared.state::<SeenFacts>().note_from_hook(call, &facts),
        false => call.shared.state::<SeenFacts>().note(call, facts),
    }
    if let Some((task, checkpoints)) = shown {
        let mark = if by_hook { marks::shown_by_hook } else { marks::shown };
        mark(call, task, checkpoints);
    }
    Ok(brief)
}

/// The brief for the task with the given id, and the ids of the task and checkpoints that it shows.
pub fn of_named(call: &Call, named: Named, budget: usize) -> Result<(Brief, Shown)> {
    let Composed { brief, shown, .. } =
        compose(call, Selection::Named(named), budget, "Nothing is known of it.")?;
    Ok((brief, shown.unwrap_or_default()))
}

fn nothing(call: &Call, input: &Resume) -> &'static str {
    match (&input.query, call.place.id) {
        (Some(_), _) => "Nothing to resume: no work here matches those words.",
        (None, Id::NONE) => {
            "Nothing to resume: this is not a project. Pass `workspace` with a project's path."
        }
        (None, _) => "Nothing to resume in this workspace.",
    }
}

/// What a brief needs from the database, before anything is compared with the working tree.
struct Gathered {
    lead: Option<Task>,
    /// The latest checkpoints of the chosen task (several if it is forked), the main one first.
    heads: Vec<LoadedCheckpoint>,
    set_aside: Vec<LoadedCheckpoint>,
    /// The work items in the brief that can be closed if their changes have reached the default branch.
    closable: Vec<Candidate>,
    bearing: Relevant,
    pinned: Vec<String>,
    /// The state of the work by an INIT workspace's files and its last checkpoint together.
    state: Option<State>,
    /// Sections about the rest of the project, such as its other tasks.
    rest: Vec<Section>,
}

/// A brief, with the ids of what it shows.
struct Composed {
    brief: Brief,
    shown: Option<Shown>,
    facts: Vec<FactId>,
}

/// Builds a brief. If there is nothing to report, its text is `when_empty`.
fn compose(
    call: &Call,
    selection: Selection<'_>,
    budget: usize,
    when_empty: &str,
) -> Result<Composed> {
    let blocked = checkpoint_brief::blocked(&init::blockers(call), budget);
    let budget = budget.saturating_sub(estimate(&blocked));
    let call = match selection {
        Selection::Named(Named::Conversation(id)) => conversation::in_project_of(call, id)?,
        _ => call.clone(),
    };
    let call = call.with_one_git_status();
    let (call, Gathered { lead, heads, set_aside, closable, bearing, pinned, state, mut rest }) =
        thread::scope(|threads| {
            // `git status` is the slowest step, so start it now and do the database work while it runs.
            // Its result is cached for later.
            if let Some(checkout) = &call.place.checkout {
                threads.spawn(|| checkout.uncommitted());
            }
            let sources = Sources::current(&call);
            let call = catch_up(&call, &sources)?;
            if let Selection::Best(query) = selection {
                TaskQuery::prepare(&call, query)?;
            }
            gather_with_neighbours(call, &sources, selection)
        })?;
    rest.insert(0, checkpoint_brief::waiting(&call.read(|db| handoff::waiting(db, &call))?));
    rest.insert(0, snapshot_offer(&call, lead.as_ref(), heads.first()));
    // Finding out which work has reached the default branch runs git, so that waits until the task itself has been
    // checked.
    let rest =
        || other_tasks::ready_to_close(&call, closable).into_iter().chain(rest).collect_vec();

    // If there is no task to brief, a start hook gives the next step from the state files in INIT's report instead.
    let state = state.filter(|_| lead.is_some() || !when_empty.is_empty());
    let opening = opening(state.as_ref(), pinned, budget / 3);
    let budget = budget.saturating_sub(estimate(&opening));

    let mut facts = Vec::new();
    let scale = trace_brief::scale(matches!(selection, Selection::Named(_)), budget);
    let quoted_conversation =
        lead.as_ref().filter(|task| task.has_later_activity()).and_then(Task::latest);
    let mut brief =
        Brief { conversation_id: quoted_conversation.map(|it| it.id.show()), ..Brief::default() };
    brief.is_behind_files = state.as_ref().is_some_and(State::replaces_checkpoint);
    let (text, shown) = match (&lead, heads.first()) {
        (Some(task), Some(head)) => {
            let head_ids = task.item.as_ref().map(Item::head_ids).unwrap_or_default();
            brief.work_id = Some(task.id().show());
            brief.heads = ids::show_all(&head_ids);
            let comparison = evidence::compare(&call, head)?;
            let request = quotations::earlier_request(task, head.notes().objective.is_some());
            let test_claim = test_claim::section(task, head.notes());
            let (heads, merged) = check_claims(&call, task, heads, &comparison.findings)?;
            let input = BriefInput {
                comparison,
                request,
                test_claim,
                merged,
                set_aside,
                is_overtaken: task.has_later_activity(),
                is_behind_files: brief.is_behind_files,
                later: trace_brief::after_checkpoint(&call, task, scale),
                heads,
                head_ids,
                bearing,
                rest: rest(),
            };
            let written = checkpoint_brief::write(input, call.now, budget);
            facts = written.facts;
            (written.text, Some((task.id(), written.checkpoints)))
        }
        (Some(task), None) if task.has_later_activity() => {
            let sections =
                trace_brief::account(&call, task, scale).into_iter().chain(rest()).collect();
            (
                trace_brief::write(&call, task, sections, budget),
                Some((task.id(), vec![CheckpointId(task.id().0)])),
            )
        }
        _ => (layout::fit(&mut rest(), budget).0.trim_end().to_owned(), None),
    };
    let text = if text.is_empty() { when_empty } else { &text };
    brief.brief = format!("{blocked}{opening}{text}").trim_end().to_owned();
    Ok(Composed { brief, shown, facts })
}

/// Takes a snapshot of a cut-off task's worktree, and offers a snapshot that holds work which is missing here. A brief
/// is given even if neither can be done, and a preview takes no snapshot.
fn snapshot_offer(call: &Call, lead: Option<&Task>, head: Option<&LoadedCheckpoint>) -> Section {
    let cut_off = lead.filter(|_| call.spec.writes || !call.caller.is_preview);
    let taken = cut_off.map_or(Ok(()), |task| snapshots::at_cut_off(call, task));
    let offer = taken.and_then(|()| snapshots::offer(call, lead, head));
    let offer =
        offer.inspect_err(|failure| tracing::warn!(error = %failure.0, "no snapshot was offered"));
    Section::own("Missing here", Urgency::Warning, offer.ok().flatten())
}

/// What a brief opens with, whatever task it is about: the state files' next step, and the pinned facts.
fn opening(state: Option<&State>, pinned: Vec<String>, budget: usize) -> String {
    const CUT: &str = "Some of that was cut: call query_facts or workspace_init.\n";
    let mut sections = state.into_iter().flat_map(State::sections).collect_vec();
    sections.push(Section::quoted("Pinned by the person", Urgency::Warning, pinned));
    // In a tiny brief, saying that something was cut would take all the room.
    let notice = Some(CUT).filter(|cut| estimate(cut) * 3 < budget).unwrap_or_default();
    let (text, cut) = layout::fit(&mut sections, budget.saturating_sub(estimate(notice)));
    if cut > 0 { text + notice } else { text }
}

/// Reads what is new in the project's session files, and registers any agent or workspace known
/// only from them.
pub(super) fn catch_up(call: &Call, sources: &Sources) -> Result<Call> {
    // If this fails, as on a full disk, a brief can still be built from what was read earlier.
    if let Err(failure) = conversation::read_project(call, sources) {
        tracing::warn!(error = %failure.0, "traces were not brought up to date");
    }
    register_sources(call)
}

/// Registers the agents and the workspace of the project's conversations, if they are new.
pub(super) fn register_sources(call: &Call) -> Result<Call> {
    tasks::register_for_sharing(call)
}

/// Gathers a brief and mentions the tasks of neighbouring projects. If the caller's folder is not a repository and has
/// no task of its own, the brief is that of a repository inside it, and the returned call belongs to that repository.
fn gather_with_neighbours(
    mut call: Call,
    sources: &Sources,
    selection: Selection<'_>,
) -> Result<(Call, Gathered)> {
    let mut gathered = call.read_across(|gate| gather(gate, sources, selection))?;
    let Selection::Best(query) = selection else { return Ok((call, gathered)) };
    let mut nearby = Nearby::find(&call, sources, query)?;
    if gathered.lead.is_none()
        && let Some(inner) = Nearby::take_stand_in(&call, &mut nearby)
    {
        let place =
            Section::own("This work is in the repository", Urgency::Essential, [inner.name()]);
        call = inner.call;
        gathered = call.read_across(|gate| gather(gate, sources, selection))?;
        gathered.rest.insert(0, place);
    }
    if query.is_none() {
        let has_task = gathered.lead.is_some();
        gathered.rest.push(call.read_across(|gate| lookalikes::section(gate, has_task))?);
    }
    gathered.rest.extend(nearby.iter().map(Nearby::section));
    Ok((call, gathered))
}

fn gather(gate: &Gate<'_>, sources: &Sources, selection: Selection<'_>) -> Result<Gathered> {
    let mut choice = match selection {
        Selection::Best(query) => choice::choose(gate, sources, query)?,
        Selection::Named(named) => {
            Choice { unfinished: vec![tasks::named(gate, sources, named)?], ..Choice::default() }
        }
    };
    let has_lead = !choice.unfinished.is_empty() && !choice.is_for_others;
    let mut lead = has_lead.then(|| choice.unfinished.remove(0));
    if matches!(selection, Selection::Best(None)) {
        choice.drop_idle(gate.call.now);
    }
    if let (Some(task), Selection::Named(Named::Conversation(id))) = (&mut lead, selection)
        && task
            .conversations
            .iter()
            .any(|it| it.id == id && it.steps_after(task.checkpointed_at).next().is_none())
    {
        // The caller named a conversation that a checkpoint already covers in full. Drop the
        // checkpoint, so that the brief shows the conversation itself.
        task.conversations.retain(|it| it.id == id);
        (task.item, task.checkpointed_at) = (None, None);
    }

    let heads =
        lead.iter().flat_map(|task| &task.item).flat_map(|item| &item.heads).take(HEADS_READ);
    let heads = heads
        .filter_map(|head| LoadedCheckpoint::load_whole(gate, head.ownership, head.id).transpose());
    let heads: Vec<LoadedCheckpoint> = heads.try_collect()?;
    for conversation in lead.iter().flat_map(|task| &task.conversations) {
        if conversation.trace.is_some() {
            tasks::record_access(gate, conversation)?;
        }
    }
    let is_here =
        heads.first().is_none_or(|it| gate.call.place.members.contains(&it.header.workspace));
    // When a search query matched no task, do not answer with an unrelated worktree status.
    let is_search = matches!(selection, Selection::Best(Some(_))) && lead.is_none();
    let observed = if is_here && !is_search { observation::section(gate, sources)? } else { None };
    let rest =
        observed.into_iter().chain(other_tasks::sections(gate, &choice, lead.as_ref())?).collect();
    let bearing = bearing_on(gate, &heads)?;
    let item = lead.as_ref().and_then(|task| task.item.as_ref());
    let set_aside = item.map(|item| set_aside::of(gate, item)).transpose()?.unwrap_or_default();
    let listed =
        lead.iter().filter(|_| is_here).chain(choice.unfinished.iter().take(other_tasks::LISTED));
    let closable =
        listed.flat_map(|task| &task.item).map(|item| Candidate::of(gate, sources, item));
    let closable = closable.flatten_ok().try_collect()?;
    let pinned = relevant::pinned(gate)?;
    let state = if is_here && !is_search { State::of(gate, lead.as_ref())? } else { None };
    Ok(Gathered { lead, heads, set_aside, closable, bearing, pinned, state, rest })
}

/// The facts and failed attempts that bear on the main checkpoint's next step, apart from decisions that the brief
/// lists anyway.
fn bearing_on(gate: &Gate<'_>, heads: &[LoadedCheckpoint]) -> Result<Relevant> {
    let standing = heads.iter().flat_map(|head| &head.standing);
    let told = standing
        .filter(|statement| statement.at.kind == StatementKind::Decision)
        .filter_map(|statement| statement.text.split(wording::BECAUSE).next())
        .filter(|text| !text.is_empty())
        .collect_vec();
    let Some(lead) = heads.first() else { return Ok(Relevant::default()) };
    let (work, notes) = (WorkId(lead.header.subject), lead.notes());
    let step = notes.next_step().or(notes.objective.as_deref());
    Ok(step.map(|step| relevant::on(gate, work, step, &told)).transpose()?.unwrap_or_default())
}

/// Checks the evidence for the claims in each of the work's latest checkpoints (`heads`), and in the checkpoints that
/// were merged into the first of them. `findings` is the state of that first checkpoint's evidence. This runs git.
fn check_claims(
    call: &Call,
    task: &Task,
    mut heads: Vec<LoadedCheckpoint>,
    findings: &Findings,
) -> Result<(Vec<Checked>, Vec<Checked>)> {
    let (lead, merged) = (heads[0].id, take(&mut heads[0].merged));
    let checkout = workspace::place_of(call, heads[0].header.workspace)?.checkout;
    let first = call.read(|db| work::first_checkpoint(db, task.id()))?;
    let began_at = claims::work_began_at(task, first.map_or(call.now, |it| it.header.time()));
    let check = |loaded: LoadedCheckpoint| {
        let findings = match loaded.id == lead {
            true => findings,
            false => &evidence::look_up_again(call, checkout.as_ref(), &loaded)?,
        };
        let done = claims::lines(checkout.as_ref(), &loaded, findings, began_at);
        Ok::<_, Failure>(Checked { loaded, done })
    };
    Ok((heads.into_iter().map(check).try_collect()?, merged.into_iter().map(check).try_collect()?))
}
