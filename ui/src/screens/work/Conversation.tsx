import { ArrowUpRight } from "lucide-react";
import { navigate } from "wouter/use-hash-location";
import { Button } from "../../components/Button";
import { Toolbar } from "../../components/layout";
import { Trace } from "../now/Trace";

export function Conversation({ id }: { id: string }) {
  return (
    <>
      <Trace conversationId={id} />
      <Toolbar>
        <Button icon={ArrowUpRight} onClick={() => navigate(`/now/${id}`)}>
          Open in Now
        </Button>
      </Toolbar>
    </>
  );
}
