package eval

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"

	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
)

// proofMark, in a grader's files, stands for a random word that it must print. That
// tells a grader that reached its end from code that exited with 0 under it.
const proofMark = "{{proof}}"

// maxLog is how much of the start and the end of a program's output is kept.
const maxLog = 256 << 10

// verdict is what a grader found.
type verdict struct {
	// fault is empty for a pass.
	fault  string
	output string
}

// grade moves the agent's work to the grader's bench and judges it there.
func (l *Lab) grade(ctx context.Context, task *Task) (verdict, error) {
	if info, err := os.Lstat(l.agent.workspace); err != nil || !info.IsDir() {
		return verdict{fault: "the task's folder is gone"}, nil
	}
	sandbox.Unlock(l.agent.workspace)
	if err := os.Rename(l.agent.workspace, l.grader.workspace); err != nil {
		return verdict{}, err
	}
	proof, wantsProof := rand.Text(), false
	err := overlay(l.grader.workspace, task, graderDir, func(content []byte) []byte {
		wantsProof = wantsProof || bytes.Contains(content, []byte(proofMark))
		return bytes.ReplaceAll(content, []byte(proofMark), []byte(proof))
	})
	if err != nil {
		return verdict{}, err
	}
	if err := l.grader.warm(ctx, task, l.Hide); err != nil {
		return verdict{}, err
	}
	output := &process.Output{}
	ended, err := l.grader.run(ctx, command{
		argv: process.Shell(task.Grade), policy: sandbox.Policy{ReadOnly: true, Read: l.Config.AllowRead, Hide: l.Hide},
		allowEnv: l.Config.AllowEnv,
		limit:    l.GradeLimit, stdout: output, stderr: output,
	})
	v := verdict{output: output.Text(maxLog)}
	switch {
	case ended.late:
		v.fault = fmt.Sprintf("the grader took more than %s", l.GradeLimit)
	case ended.code != 0:
		v.fault = fmt.Sprintf("the grader exited with %d", ended.code)
	case wantsProof && !strings.Contains(v.output, proof):
		v.fault = "the grader did not reach its end"
	}
	return v, err
}

// Validate passes a task whose grader fails at the start and passes on its solution.
func (l *Lab) Validate(ctx context.Context, task *Task) (Result, error) {
	if missing := task.missing(); missing != "" {
		return Result{Task: task, Status: Skipped, Reason: missing}, nil
	}
	result := Result{Task: task, Status: Failed}
	start, err := l.gradeParts(ctx, task, startDir)
	if err != nil || start.fault == "" {
		result.Reason = "the grader passes before any work is done"
		return result, err
	}
	if !task.has(solutionDir) {
		return Result{Task: task, Status: Skipped, Reason: "the grader fails at the start, but there is no " + solutionDir + "/ to try"}, nil
	}
	solved, err := l.gradeParts(ctx, task, startDir, solutionDir)
	if solved.fault == "" {
		result.Status = Passed
	} else {
		result.Reason = "on the solution, " + solved.fault + ": " + lastLine(solved.output)
	}
	if err != nil {
		return result, err
	}
	return result, l.keep(task, map[string]string{"grader.log": solved.output})
}

func (l *Lab) gradeParts(ctx context.Context, task *Task, parts ...string) (verdict, error) {
	if err := l.begin(task, parts...); err != nil {
		return verdict{}, err
	}
	return l.grade(ctx, task)
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndexByte(output, '\n')+1:]
}
