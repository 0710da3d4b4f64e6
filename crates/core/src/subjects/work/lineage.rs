//! Five consistency checks on the graph of a work item's checkpoints. They read only the headers of
//! log entries, so a checkpoint whose text was erased or withheld does not fail them.

use std::collections::{BTreeSet, HashMap};

use baton_api::boundary::Permission;
use baton_api::proof::{CheckLineage, Lineage, LineageCheck};
use baton_log::{Header, Id};
use itertools::Itertools;

use super::Checkpoint;
use super::CheckpointId;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Record;
use crate::kernel::{Call, Result, ids};

const MOST_NAMED: usize = 20;

/// A checkpoint's id, and the ids of the checkpoints that it replaces.
pub struct Node {
    pub id: CheckpointId,
    pub parents: Vec<CheckpointId>,
}

impl Node {
    /// Builds a node from a log entry's header, or returns `None` if the entry is not a checkpoint.
    pub fn of(id: Id, header: &Header) -> Option<Self> {
        (header.kind == Checkpoint::KIND).then(|| Self {
            id: CheckpointId(id),
            parents: header.parent_ids().map(CheckpointId).collect(),
        })
    }
}

pub struct Check {
    name: &'static str,
    pub problem: &'static str,
    pub at_fault: Vec<CheckpointId>,
}

pub struct Findings {
    one_start: Check,
    pub links_resolve: Check,
    forks_merged: Check,
    one_chain: Check,
    head_agrees: Check,
    checkpoints: usize,
    heads: usize,
    merged_forks: usize,
}

pub fn check_lineage(call: &Call, input: CheckLineage) -> Result<Lineage> {
    let work = WorkId::parse(&input.work_id)?;
    call.read_across(|gate| {
        let ownership = super::ownership(gate.db, work)?;
        gate.pass(ownership, ownership.owner, Permission::Read, work.show())?;
        let headers = baton_log::headers_of(gate.db, work)?;
        let nodes = headers.iter().filter_map(|(id, header)| Node::of(*id, header)).collect_vec();
        Ok(examine(&nodes, Some(&super::heads(gate.db, work)?)).into_output(work))
    })
}

/// Runs the five checks. `stored_heads` lists the checkpoints that the database considers current,
/// to compare with the ends of the graph. It is `None` when checking an exported file.
pub fn examine(nodes: &[Node], stored_heads: Option<&[CheckpointId]>) -> Findings {
    let position: HashMap<CheckpointId, usize> =
        nodes.iter().map(|node| node.id).zip(0..).collect();
    let mut children = vec![Vec::new(); nodes.len()];
    for (child, node) in nodes.iter().enumerate() {
        for parent in node.parents.iter().filter_map(|parent| position.get(parent)).unique() {
            children[*parent].push(child);
        }
    }
    let those = |is_wanted: &dyn Fn(usize) -> bool| {
        (0..nodes.len()).filter(|at| is_wanted(*at)).map(|at| nodes[at].id).collect_vec()
    };
    let unless_alone = |ids: Vec<CheckpointId>| if ids.len() == 1 { Vec::new() } else { ids };
    let rejoins = rejoins(&children);
    let tips = those(&|at| children[at].is_empty());
    let disputed = stored_heads.map_or_else(Vec::new, |stored| {
        let (stored, found) = (BTreeSet::from_iter(stored), BTreeSet::from_iter(&tips));
        stored.symmetric_difference(&found).map(|id| **id).collect()
    });

    Findings {
        checkpoints: nodes.len(),
        heads: tips.len(),
        merged_forks: those(&|at| children[at].len() > 1 && rejoins[at]).len(),
        one_start: Check {
            name: "one_start",
            problem: "more than one checkpoint supersedes nothing",
            at_fault: unless_alone(those(&|at| nodes[at].parents.is_empty())),
        },
        links_resolve: Check {
            name: "links_resolve",
            problem: "a checkpoint supersedes something that is no checkpoint of this work",
            at_fault: those(&|at| nodes[at].parents.iter().any(|id| !position.contains_key(id))),
        },
        forks_merged: Check {
            name: "forks_merged",
            problem: "a checkpoint was superseded twice, and nothing merges the branches",
            at_fault: those(&|at| children[at].len() > 1 && !rejoins[at]),
        },
        one_chain: Check {
            name: "one_chain",
            problem: "the history has several ends; supersede them all in one checkpoint",
            at_fault: unless_alone(tips),
        },
        head_agrees: Check {
            name: "head_agrees",
            problem: "the stored heads differ from the ends of the history; run `baton rebuild`",
            at_fault: disputed,
        },
    }
}

/// For each checkpoint, whether its branches merge again: whether some tip (a checkpoint with no
/// children) descends from all of its children.
fn rejoins(children: &[Vec<usize>]) -> Vec<bool> {
    let order = children_first(children);
    let tips = children.iter().positions(Vec::is_empty).collect_vec();
    let mut rejoins = vec![false; children.len()];
    // The tips reachable from each checkpoint are kept as bits of a `u128`, so each pass handles
    // 128 tips.
    for tips in tips.chunks(u128::BITS as usize) {
        let mut reaches = vec![0u128; children.len()];
        for (bit, tip) in tips.iter().enumerate() {
            reaches[*tip] = 1 << bit;
        }
        for &node in &order {
            let branches = children[node].iter().map(|child| reaches[*child]);
            let (by_any, by_all) =
                branches.fold((0, u128::MAX), |(any, all), tips| (any | tips, all & tips));
            reaches[node] |= by_any;
            rejoins[node] |= by_all != 0;
        }
    }
    rejoins
}

/// Sorts the checkpoints topologically, children before parents. The graph has no cycle, because a
/// checkpoint's id is a hash that covers its parents' ids.
fn children_first(children: &[Vec<usize>]) -> Vec<usize> {
    let mut waiting_for = vec![0; children.len()];
    children.iter().flatten().for_each(|child| waiting_for[*child] += 1);
    let mut ready = waiting_for.iter().positions(|parents| *parents == 0).collect_vec();
    let mut order = Vec::new();
    while let Some(node) = ready.pop() {
        order.push(node);
        for &child in &children[node] {
            waiting_for[child] -= 1;
            ready.extend((waiting_for[child] == 0).then_some(child));
        }
    }
    order.reverse();
    order
}

impl Findings {
    pub fn into_output(self, work: WorkId) -> Lineage {
        let checks = [
            self.one_start,
            self.links_resolve,
            self.forks_merged,
            self.one_chain,
            self.head_agrees,
        ]
        .map(Check::into_output);
        Lineage {
            work_id: work.show(),
            ok: checks.iter().all(|check| check.ok),
            checkpoints: self.checkpoints,
            heads: self.heads,
            merged_forks: self.merged_forks,
            checks: checks.into(),
        }
    }
}

impl Check {
    fn into_output(self) -> LineageCheck {
        let failed = !self.at_fault.is_empty();
        let (named, rest) = self.at_fault.split_at(self.at_fault.len().min(MOST_NAMED));
        LineageCheck {
            name: self.name.to_owned(),
            ok: !failed,
            problem: failed.then(|| self.problem.to_owned()),
            at_fault: failed.then(|| ids::show_all(named)),
            left_out: (!rest.is_empty()).then_some(rest.len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(number: u8) -> CheckpointId {
        CheckpointId(Id([number; 10]))
    }

    /// Builds a history in which checkpoint `n` replaces the checkpoints in `parents[n]`.
    fn nodes(parents: &[&[u8]]) -> Vec<Node> {
        let node = |(n, parents): (u8, &&[u8])| Node {
            id: id(n),
            parents: parents.iter().copied().map(id).collect(),
        };
        (0..).zip(parents).map(node).collect()
    }

    fn faults(parents: &[&[u8]], heads: &[u8]) -> [Vec<u8>; 5] {
        let heads = heads.iter().copied().map(id).collect_vec();
        let found = examine(&nodes(parents), Some(&heads));
        [
            found.one_start,
            found.links_resolve,
            found.forks_merged,
            found.one_chain,
            found.head_agrees,
        ]
        .map(|check| check.at_fault.iter().map(|id| id.0.0[0]).collect())
    }

    #[test]
    fn each_check_names_the_checkpoints_that_fail_it() {
        let none = Vec::new;
        assert_eq!(faults(&[&[], &[0], &[0], &[1, 2]], &[3]), [(); 5].map(|()| none()));
        assert_eq!(
            faults(&[&[], &[], &[0, 1]], &[2]),
            [vec![0, 1], none(), none(), none(), none()]
        );
        assert_eq!(faults(&[&[], &[0, 9]], &[1]), [none(), vec![1], none(), none(), none()]);
        assert_eq!(faults(&[&[], &[0]], &[0]), [none(), none(), none(), none(), vec![0, 1]]);
        // Checkpoint 3 merges the fork at checkpoint 0, so only the fork at checkpoint 1 is still
        // open.
        assert_eq!(
            faults(&[&[], &[0], &[0], &[1, 2], &[1]], &[3, 4]),
            [none(), none(), vec![1], vec![3, 4], none()]
        );
    }

    #[test]
    fn a_wide_fork_lists_a_limited_number_of_checkpoints() {
        let mut parents: Vec<&[u8]> = vec![&[0]; 201];
        parents[0] = &[];
        let lineage = examine(&nodes(&parents), None).into_output(WorkId::default());
        assert_eq!((lineage.ok, lineage.heads, lineage.merged_forks), (false, 200, 0));
        assert_eq!(lineage.checks[3].left_out, Some(200 - MOST_NAMED));
    }
}
