//! Which conversations the brief combines into one task.

use super::*;

#[test]
fn a_successor_is_recognised_in_any_language() {
    for (request, file) in [("请继续", "new.rs"), ("jatka vain", "src/upload.rs"), (TASK, "new.rs")]
    {
        let repo = connected();
        cut_off(&repo);
        let second = repo.chat(2);
        second.starts("startup");
        second.asks(request).edits(file).hits_rate_limit();
        let told = repo.resume(1000);
        assert_has!(told, TASK, "Before that, claude", "perhaps done by the edits since");
        assert_lacks!(told, "open to-dos");
    }
}

#[test]
fn asking_again_in_a_new_chat_does_not_bury_what_was_done() {
    for request in ["hello?", "Are you still there?", TASK] {
        let repo = connected();
        cut_off(&repo);
        repo.chat(2).asks(request).hits_rate_limit();
        assert_has!(repo.resume(1000), "The backoff is in", "open to-dos");
    }
}

#[test]
fn a_pasted_brief_ties_its_conversation_to_the_task_and_is_no_request() {
    let repo = connected();
    cut_off(&repo);
    let first = id_in(&repo.resume(1000)).to_owned();
    repo.chat(3).minutes_ago(2).asks("Paint the footer blue").edits("footer.css").hits_rate_limit();

    let printed = repo.baton("continue --print --work").arg(&first).output().stdout;
    repo.chat(2).asks(&String::from_utf8(printed).unwrap()).says("Taking over").hits_rate_limit();
    let told = repo.resume(1000);
    assert_has!(line_with(&told, "The person asked"), TASK);
    assert_has!(told, "last words: Taking over");
    assert_lacks!(told, "Baton is handing you");
    assert_has!(repo.baton("conversation list").ok(), "Carrying on: Make the uploader");
}

#[test]
fn a_request_without_spaces_is_not_taken_for_a_short_reply() {
    let repo = connected();
    repo.chat(1)
        .asks("给上传器加上重试，遇到错误时退避")
        .asks("现在把页脚改成蓝色并更新文档")
        .asks("好的");
    assert_has!(repo.baton("conversation list").ok(), "页脚");
}
