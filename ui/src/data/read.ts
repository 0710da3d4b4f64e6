import type { Inputs } from "../generated/inputs";
import type { Outputs } from "../generated/outputs";
import { host } from "../host";
import type { Operation } from "../host/host";
import { parseJson } from "../host/json";

/**
 * Calls an operation whose result will be displayed, and makes visible any characters that would reverse the direction
 * of text.
 */
export async function read<O extends Operation>(operation: O, input: Inputs[O]): Promise<Outputs[O]> {
  const output = await host.call(operation, input);
  const json = JSON.stringify(output);
  const marked = json.replace(/[\u202d\u202e]/g, "\ufffd");
  return marked === json ? output : (parseJson(marked) as Outputs[O]);
}
