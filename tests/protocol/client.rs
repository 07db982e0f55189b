//! An MCP client that shows every byte, and can send what no real one would.

use std::collections::VecDeque;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::scene::{PATIENCE, assert_says, until};

pub(crate) struct Tool {
    child: Child,
    lines: Receiver<String>,
    /// What came while another reply was awaited.
    pub(crate) unclaimed: VecDeque<Value>,
    stderr: Option<JoinHandle<String>>,
    last_id: u64,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) text: String,
    pub(crate) data: Value,
    pub(crate) is_error: bool,
}

impl Tool {
    pub(crate) fn start(mut command: Command) -> Tool {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, mut stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || BufReader::new(stdout).lines().try_for_each(|line| sender.send(line.unwrap())));
        let stderr = thread::spawn(move || {
            let mut text = String::new();
            stderr.read_to_string(&mut text).unwrap();
            text
        });
        Tool { child, lines, unclaimed: VecDeque::new(), stderr: Some(stderr), last_id: 0 }
    }

    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.write(format!("{}\n", json!({"jsonrpc": "2.0", "method": method, "params": params})));
    }

    /// Returns the request's id.
    pub(crate) fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(format!("{}\n", json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})));
        self.last_id
    }

    /// The next line of output, whatever it is.
    #[track_caller]
    pub(crate) fn next(&mut self) -> Value {
        match self.lines.recv_timeout(PATIENCE * 2) {
            Ok(line) => serde_json::from_str(&line).unwrap(),
            Err(why) => {
                let _ = self.child.kill();
                panic!("no output: {why}\n{}", self.finish().1)
            }
        }
    }

    #[track_caller]
    pub(crate) fn response(&mut self, id: u64) -> Value {
        loop {
            if let Some(index) = self.unclaimed.iter().position(|message| message["id"] == id) {
                return self.unclaimed.remove(index).unwrap();
            }
            let message = self.next();
            self.unclaimed.push_back(message);
        }
    }

    #[track_caller]
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.response(id)
    }

    pub(crate) fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub(crate) fn reply(&mut self, id: u64) -> Reply {
        let response = self.response(id);
        let result = &response["result"];
        assert_eq!(result["content"].as_array().map(Vec::len), Some(1), "{response}");
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        let reply = Reply { text, data: result["structuredContent"].clone(), is_error: result["isError"] == true };
        reply.assert_sound();
        reply
    }

    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let id = self.begin(tool, arguments);
        self.reply(id)
    }

    #[track_caller]
    pub(crate) fn diagnostics(&mut self, path: &str) -> Reply {
        self.call("diagnostics", json!({"file_path": path}))
    }

    pub(crate) fn has_replied(&mut self, id: u64) -> bool {
        self.unclaimed.extend(self.lines.try_iter().map(|line| serde_json::from_str::<Value>(&line).unwrap()));
        self.unclaimed.iter().any(|message| message["id"] == id)
    }

    /// The names of its threads.
    pub(crate) fn threads(&self) -> Vec<String> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap().flatten();
        threads
            .flat_map(|thread| fs::read_to_string(thread.path().join("comm")))
            .map(|name| name.trim().into())
            .collect()
    }

    /// The most memory that it has held so far, in KiB.
    pub(crate) fn peak_memory(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
    }

    pub(crate) fn close_input(&mut self) {
        self.child.stdin.take();
    }

    pub(crate) fn await_exit(&mut self) -> ExitStatus {
        until("the tool's exit", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    /// Ends its input, and gives its status and its stderr. What it still wrote is [unclaimed](Self::unclaimed).
    pub(crate) fn finish(&mut self) -> (ExitStatus, String) {
        self.close_input();
        let status = self.await_exit();
        self.unclaimed.extend(self.lines.iter().map(|line| serde_json::from_str::<Value>(&line).unwrap()));
        (status, self.stderr.take().unwrap().join().unwrap())
    }
}

impl Drop for Tool {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Reply {
    /// What holds for every answer, whatever was asked.
    #[track_caller]
    fn assert_sound(&self) {
        assert!(self.text.len() < 32 * 1024, "the text has {} bytes", self.text.len());
        assert_eq!(self.is_error, self.data.is_null(), "only an answer has data: {self:?}");
        if !self.is_error {
            assert_eq!(self.is_complete(), self.data["gaps"].as_array().unwrap().is_empty(), "{self:?}");
        }
        assert!(self.is_complete() || !self.unfenced().contains("No problems"), "{self:?}");
        assert!(self.is_complete() || self.data["confirmed"] != true, "{self:?}");
        let may_drive_a_terminal = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
        assert!(self.data["diff"].is_string() || !self.text.contains(may_drive_a_terminal), "{self:?}");
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.data["complete"] == true
    }

    /// Reads fences as Link does. Returns the lines outside them, and the lines inside.
    #[track_caller]
    fn split(&self) -> (Vec<&str>, Vec<&str>) {
        let (mut outside, mut inside, mut closing) = (Vec::new(), Vec::new(), None);
        for line in self.text.lines() {
            match &closing {
                Some(expected) if line == expected => closing = None,
                Some(_) => inside.push(line),
                None if line.starts_with("<untrusted kind=\"") => {
                    closing = Some(format!("</untrusted id=\"{}\">", attribute(line, "id")));
                }
                None => outside.push(line),
            }
        }
        assert_eq!(closing, None, "a fence is left open:\n{}", self.text);
        (outside, inside)
    }

    pub(crate) fn fenced(&self) -> String {
        self.split().1.join("\n")
    }

    pub(crate) fn unfenced(&self) -> String {
        self.split().0.join("\n")
    }

    /// The data's items, each as `path:line:column`.
    pub(crate) fn spots(&self) -> Vec<String> {
        let items = ["diagnostics", "places"].iter().filter_map(|key| self.data[key].as_array()).flatten();
        items.map(|item| format!("{}:{}:{}", item["path"].as_str().unwrap(), item["line"], item["column"])).collect()
    }

    /// The answer is complete, and lists exactly these.
    #[track_caller]
    pub(crate) fn assert_lists(&self, spots: &[&str]) {
        assert!(self.is_complete(), "{}", self.text);
        assert_eq!(self.spots(), spots, "{}", self.text);
    }

    #[track_caller]
    pub(crate) fn assert_gap(&self, phrases: &[&str]) {
        assert_eq!(self.data["complete"], false, "{}", self.text);
        assert_says(&self.text, phrases);
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, phrases: &[&str]) {
        assert!(self.is_error, "{}", self.text);
        assert_says(&self.text, phrases);
    }
}

#[track_caller]
pub(crate) fn attribute<'a>(fence: &'a str, name: &str) -> &'a str {
    fence.split_once(&format!(" {name}=\"")).unwrap().1.split_once('"').unwrap().0
}
