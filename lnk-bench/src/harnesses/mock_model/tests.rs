//! Tests of the mock model, with no network.

use super::*;

fn ask(mock_model: &MockModel, key: &str, path: &str, body: &Value) -> (StatusCode, String) {
    let request = hyper::Request::post(path).header("authorization", format!("Bearer {key}"));
    let response = mock_model.answer(&request.body(body.to_string().into()).unwrap()).unwrap();
    (response.status(), String::from_utf8(response.body().to_vec()).unwrap())
}

fn with_one_call(mock_model: &MockModel) -> String {
    let key = mock_model.register_agent("agent").unwrap();
    mock_model.queue_calls(&key, vec![Call { name: "probe".into(), input: json!({"n": 1}) }]).unwrap();
    key
}

#[test]
fn every_api_makes_the_call_and_hears_its_result_streaming_or_not() {
    let block = json!({"type": "tool_result", "tool_use_id": "bench1", "content": [{"text": "heard"}]});
    let tool_message = json!({"role": "tool", "tool_call_id": "bench1", "content": "heard"});
    for (path, list, result, name_at) in [
        ("/v1/messages", "messages", json!({"content": [block]}), "/content/0/name"),
        ("/v1/responses", "input", json!({"call_id": "bench1", "output": "heard"}), "/output/0/name"),
        ("/v1/chat/completions", "messages", tool_message.clone(), "/choices/0/message/tool_calls/0/function/name"),
        ("/api/chat", "messages", tool_message, "/message/tool_calls/0/function/name"),
    ] {
        for stream in [false, true] {
            let mock_model = MockModel::default();
            let key = with_one_call(&mock_model);
            let (_, call) = ask(&mock_model, &key, path, &json!({"stream": stream, "tools": [{}], list: []}));
            if stream && path != "/api/chat" {
                assert!(call.contains("data: {") && call.ends_with("\n\n") && call.contains("\"probe\""), "{call}");
            } else {
                assert_eq!(serde_json::from_str::<Value>(&call).unwrap().pointer(name_at).unwrap(), "probe");
            }
            let (_, end) = ask(&mock_model, &key, path, &json!({"stream": stream, "tools": [{}], list: [result]}));
            assert!(end.contains(FINAL_TEXT), "{end}");
            assert_eq!(mock_model.take_transcript(&key).unwrap().results, ["heard"]);
        }
    }
}

#[test]
fn a_request_for_a_title_does_not_take_the_call() {
    let mock_model = MockModel::default();
    let key = with_one_call(&mock_model);
    assert!(ask(&mock_model, &key, "/v1/messages", &json!({"tools": []})).1.contains(FINAL_TEXT));
    assert!(ask(&mock_model, &key, "/v1/messages", &json!({"tools": [{}]})).1.contains("probe"));
}

#[test]
fn the_log_has_no_key_and_no_prompt_of_a_stranger() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mock_model = MockModel::logging(log.path()).unwrap();
    let key = with_one_call(&mock_model);
    assert_eq!(ask(&mock_model, "", "/api/chat", &json!({"messages": "my diary"})).0, StatusCode::UNAUTHORIZED);
    ask(&mock_model, &key, "/api/chat", &json!({"messages": key}));
    let logged: Value = serde_json::from_slice(&std::fs::read(log.path()).unwrap()).unwrap();
    assert_eq!(logged, json!({"agent": "agent", "api": "/api/chat", "prompt": {"messages": "KEY"}}));
}
