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

export const artefactName = ({ tool_origin, file_name, artefact_id }: Artefact) =>
  tool_origin ?? file_name ?? artefact_id.slice(0, 16);

/** The name to save an artefact under: that of the file it came from, or else one made of its origin and type. */
export function fileName(artefact: Artefact): string {
  const stem = artefactName(artefact).replace(/[^\p{L}\p{N}_-]+/gu, "-");
  return artefact.file_name ?? `${stem.slice(0, 80)}.${kindOf(artefact).extension}`;
}
