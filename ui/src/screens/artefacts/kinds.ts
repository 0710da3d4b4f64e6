import { File, FileBraces, FileImage, FileText, type LucideIcon } from "lucide-react";
import type { Artefact } from "../../generated/outputs";

interface Kind {
  name: "image" | "json" | "text" | "other";
  icon: LucideIcon;
  extension: string;
}

/** How to preview an artefact. SVG is shown as text, since it can contain scripts. */
export function kindOf({ mime_type }: Artefact): Kind {
  const type = mime_type.toLowerCase();
  const image = /^image\/(png|jpeg|gif|webp)/.exec(type)?.[1];
  if (image) return { name: "image", icon: FileImage, extension: image };
  if (/[/+]json/.test(type)) return { name: "json", icon: FileBraces, extension: "json" };
  if (/^text\/|xml/.test(type)) return { name: "text", icon: FileText, extension: "txt" };
  return { name: "other", icon: File, extension: "bin" };
}

export const artefactName = ({ tool_origin, artefact_id }: Artefact) =>
  tool_origin ?? artefact_id.slice(0, 16);

export function fileName(artefact: Artefact): string {
  return `${artefactName(artefact)
    .replace(/[^\p{L}\p{N}_-]+/gu, "-")
    .slice(0, 80)}.${kindOf(artefact).extension}`;
}
