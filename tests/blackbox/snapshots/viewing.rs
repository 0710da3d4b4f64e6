//! What the window shows of a snapshot.

use super::*;

/// The id of the latest snapshot on the timeline of a new work item.
fn latest(shop: &Folder) -> Value {
    let timeline = shop.call("work_timeline", json!({ "work_id": checkpoint(shop, "refunds") }));
    timeline["snapshots"][0]["snapshot_id"].clone()
}

fn diff(shop: &Folder, snapshot: &Value, file: usize) -> Value {
    shop.call("snapshot_diff", json!({ "snapshot_id": snapshot, "file": file }))
}

#[test]
fn each_file_is_compared_with_its_commit_even_after_the_worktree_is_wiped() {
    let shop = sandbox().repo("shop");
    for name in ["a.txt", "b.txt", "d.txt"] {
        shop.write(name, "one\ntwo\n");
    }
    shop.commit("Count");
    shop.write("a.txt", "one\r\nthree\r\n");
    shop.git("rm -q b.txt").ok();
    shop.write("c.bin", [0, 159, 146, 150]);
    shop.write("d.txt", "staged\n");
    shop.git("add d.txt").ok();
    shop.write("d.txt", "one\ntwo\n");
    let snapshot = latest(&shop);
    wipe(&shop);

    let inspected = shop.call("snapshot_inspect", json!({ "snapshot_id": snapshot }));
    assert_eq!(inspected.column("files", "path"), ["a.txt", "b.txt", "c.bin", "d.txt"]);
    assert_eq!(inspected.column("files", "change"), ["modified", "deleted", "added", "modified"]);
    assert_eq!(diff(&shop, &snapshot, 0)["hunks"], "@@ -1,2 +1,2 @@\n one\n-two\n+three\n");
    assert_has!(diff(&shop, &snapshot, 1)["hunks"], "-one", "-two");
    assert_has!(diff(&shop, &snapshot, 2)["notice"], "binary");
    assert_has!(diff(&shop, &snapshot, 3), "+staged", "Only the staged version");
    shop.refused("snapshot_diff", json!({ "snapshot_id": snapshot, "file": 4 })).is("NOT_FOUND");
}

#[test]
fn a_long_diff_is_cut_at_a_line_and_the_rest_is_counted() {
    let shop = sandbox().repo("shop");
    shop.write("long.txt", "a línea of text\n".repeat(50_000));
    let cut = diff(&shop, &latest(&shop), 0);
    let shown = cut.text("hunks").matches("+a línea of text\n").count() as u64;
    assert!(shown < 50_000);
    assert_eq!(cut["left_out"], 50_000 - shown);
}
