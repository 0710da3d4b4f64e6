import { Component, type ReactNode } from "react";
import { Unread } from "../components/Notice";

interface Props {
  /** The current route. When it changes, the error is cleared and rendering is tried again. */
  at: string;
  children: ReactNode;
}

/** An error boundary, which keeps an error in one screen from blanking the window. */
export class Crash extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidUpdate(before: Props) {
    if (this.state.error && before.at !== this.props.at) this.setState({ error: undefined });
  }

  override render() {
    return this.state.error ? <Unread what="this screen" error={this.state.error} /> : this.props.children;
  }
}
