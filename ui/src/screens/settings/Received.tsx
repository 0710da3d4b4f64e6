// The audit trail stores only ids, so each record's name is looked up now. An erased record has none.

import { Link } from "wouter";
import { isGone, useCall } from "../../data/calls";
import { artefactName } from "../artefacts/kinds";
import { UNTITLED } from "../work/looks";

const LONGEST_NAME = 60;

interface Props {
  id: string;
}

/** Shows one record that an agent received from another. A session needs no look-up, since its id is its name. */
export function Received({ id, workIds = [] }: Props & { workIds?: string[] }) {
  if (id.startsWith("wk_")) return <Work id={id} />;
  if (id.startsWith("cp_")) return <Checkpoint id={id} />;
  if (id.startsWith("f_")) return <Fact id={id} />;
  if (id.startsWith("art_")) return <Artefact id={id} />;
  if (id.startsWith("ho_") && workIds[0]) {
    return (
      <span title={id}>
        a handoff of <Work id={workIds[0]} />
      </span>
    );
  }
  return id;
}

function Named({ id, name, route, error }: Props & { name?: string; route: string; error: Error | null }) {
  if (!name || isGone(error)) return id;
  return (
    <Link href={route} title={id}>
      <bdi>{name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name}</bdi>
    </Link>
  );
}

function Work({ id }: Props) {
  const { data, error } = useCall("get_work", { work_id: id, limit: 1 });
  const name = data && (data.work.objective ?? UNTITLED);
  return <Named id={id} name={name} route={`/work/${id}`} error={error} />;
}

function Checkpoint({ id }: Props) {
  const { data, error } = useCall("get_checkpoint", { checkpoint_id: id });
  if (!data || isGone(error)) return id;
  return (
    <span title={id}>
      a checkpoint of <Work id={data.work_id} />
    </span>
  );
}

function Fact({ id }: Props) {
  const { data, error } = useCall("memory_inspect", { id });
  return <Named id={id} name={data?.title} route={`/memory/${id}`} error={error} />;
}

function Artefact({ id }: Props) {
  const { data, error } = useCall("artefact_get", { artefact_id: id, token_budget: 1000 });
  return <Named id={id} name={data && artefactName(data)} route={`/artefacts/${id}`} error={error} />;
}
