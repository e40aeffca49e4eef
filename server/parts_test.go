package server

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/internal/parallel"
	"github.com/stowage-project/stowage/internal/request"
)

func partOf(t *testing.T, objects *stowagev1.SolveRequest) *stowagev1.Part {
	t.Helper()
	part, err := clients.NewPart(objects)
	if err != nil {
		t.Fatal(err)
	}
	return part
}

func after(req *stowagev1.SolveRequest, parts ...*stowagev1.Part) *stowagev1.SolveRequest {
	req = proto.CloneOf(req)
	req.Parts = parts
	return req
}

func digestOf(p *stowagev1.Part) *stowagev1.Part { return &stowagev1.Part{Digest: p.GetDigest()} }

func wantSamePlan(t *testing.T, got, whole *stowagev1.SolveRequest, opts CallOptions) {
	t.Helper()
	want, err := Solve(t.Context(), whole, CallOptions{})
	if err != nil {
		t.Error(err)
	}
	plan, err := Solve(t.Context(), got, opts)
	if diff := cmp.Diff(want, plan, protocmp.Transform()); err != nil || diff != "" {
		t.Errorf("%v; whole (-) and in parts (+):\n%s", err, diff)
	}
}

func TestAServerHoldsAPartOnlyForTheCallerWhoSentIt(t *testing.T) {
	s := startServer(t, Config{TokenFile: tempFile(t, tokens)})
	conn := s.dial(t)
	catalogue, cluster := partOf(t, withCatalogue(fmt.Sprintf(emptyNode, "n1"))), partOf(t, textRequest(deployment("web", 6, "1")))
	step := func(token string, want codes.Code, held string, parts ...*stowagev1.Part) {
		t.Helper()
		var trailer metadata.MD
		_, err := stowagev1.NewSolverServiceClient(conn).Capacity(withToken(t.Context(), token),
			&stowagev1.CapacityRequest{Input: after(textRequest(deployment("api", 1, "1")), parts...), Workload: "api"}, grpc.Trailer(&trailer))
		if wantStatus(t, err, want, ""); fmt.Sprint(trailer.Get(request.HeldTrailer)) != "["+held+"]" {
			t.Errorf("the server held %v parts, want %s", trailer.Get(request.HeldTrailer), held)
		}
	}
	step("good-token", codes.FailedPrecondition, "0", digestOf(catalogue))
	step("good-token", codes.OK, "0", catalogue)
	step("good-token", codes.FailedPrecondition, "1", digestOf(catalogue), digestOf(cluster))
	step("good-token", codes.OK, "1", digestOf(catalogue), cluster)
	step("good-token", codes.OK, "2", digestOf(catalogue), digestOf(cluster))
	step("dated-token", codes.FailedPrecondition, "0", digestOf(catalogue), digestOf(cluster))
	step("dated-token", codes.OK, "0", catalogue)
	s.cache.parts.Drop()
	step("good-token", codes.FailedPrecondition, "0", digestOf(catalogue))
}

func TestAClientGetsItsAnswerFromAServerThatKeepsNothing(t *testing.T) {
	client := startServer(t, Config{CacheBytes: 1}).client(t, clients.Options{})
	req := after(&stowagev1.SolveRequest{}, partOf(t, withCatalogue(fmt.Sprintf(emptyNode, "n1"))), partOf(t, textRequest(deployment("web", 6, "1"))))
	for range 3 {
		if got := bothWays(t, req, Solve, client.Solve).GetSummary(); got.GetPodsNominated() != 4 || got.GetPodsOnMachines() != 2 {
			t.Errorf("got %v", got)
		}
	}
	_, err := client.Solve(t.Context(), after(req, digestOf(req.GetParts()[0])))
	wantStatus(t, err, codes.FailedPrecondition, "send the content of parts[0]")
}

func TestBadPartsNameTheirField(t *testing.T) {
	good, overlay := partOf(t, withCatalogue("")), textRequest(deployment("web", 1, "1"))
	overlay.Objects[0].Overlay = true
	for want, parts := range map[string][]*stowagev1.Part{
		"parts[1].digest: is not the SHA-256":              {good, {Digest: good.GetDigest(), Content: []byte("other")}},
		"parts[0].digest: must be a SHA-256":               {{Digest: "abc"}},
		"parts[0].content: is not an encoded":              {{Content: []byte{0xff}}},
		"parts[0].content: has options":                    {partOf(t, &stowagev1.SolveRequest{Options: &stowagev1.Options{}})},
		"overlay: is not allowed in a part":                {partOf(t, overlay)},
		"parts[0].removed[0]: needs a kind":                {partOf(t, &stowagev1.SolveRequest{Removed: []*stowagev1.Reference{{Name: "n1"}}})},
		`api_version: is needed, since "Deployment"`:       {partOf(t, &stowagev1.SolveRequest{Removed: []*stowagev1.Reference{{Kind: "Deployment", Name: "web"}}})},
		"parts[0].name: may be given only once":            {{Name: "cluster", Digest: good.GetDigest()}},
		"must be catalogue or cluster":                     {{Name: "secrets"}},
		"only a server that runs with --share cluster":     {{Name: "cluster"}},
		"parts: has 257 entries, and at most 256":          make([]*stowagev1.Part, mostParts+1),
		"in.yaml:2: Deployment default/web: spec.replicas": {partOf(t, textRequest(deployment("web", -1, "1")))},
	} {
		if _, err := Solve(t.Context(), &stowagev1.SolveRequest{Parts: parts}, CallOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFaultsAndWarningsGoWithTheirObjects(t *testing.T) {
	opts, api := CallOptions{Cache: NewCache(1 << 30)}, deployment("api", 2, "1")
	misspelt := strings.Replace(deployment("web", 1, "1"), "replicas", "replics", 1)
	for _, web := range []string{misspelt, deployment("web", -1, "1")} {
		first := partOf(t, withCatalogue(api+web))
		wantSamePlan(t, after(textRequest(deployment("web", 3, "1")), first), withCatalogue(api+deployment("web", 3, "1")), opts)
		removal := &stowagev1.SolveRequest{Removed: []*stowagev1.Reference{{ApiVersion: "apps/v1", Kind: "Deployment", Name: "web"}}}
		wantSamePlan(t, after(removal, first), withCatalogue(api), opts)
		wantSamePlan(t, after(&stowagev1.SolveRequest{}, first, partOf(t, removal)), withCatalogue(api), opts)
	}
	wantSamePlan(t, after(textRequest(api), partOf(t, withCatalogue(misspelt))), withCatalogue(misspelt+api), opts)
}

// Thousands of changes make a base lay its pods out anew, while other calls read the one before.
func TestManyChangesAndManyCallsAtOnce(t *testing.T) {
	const nodes, perRound, rounds = 400, 800, 5
	pods := func(from, to int) *stowagev1.SolveRequest {
		req := textRequest(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: p%d, labels: {app: web}},
  spec: {nodeName: n%d, containers: [{name: main, image: app, resources: {requests: {cpu: 300m}}}]}}`, from, from/10%nodes))
		for i := from + 1; i < to; i++ {
			req.Objects[0].Copies = append(req.Objects[0].Copies, &stowagev1.Copy{Name: fmt.Sprint("p", i), NodeName: fmt.Sprint("n", i/10%nodes)})
		}
		return req
	}
	var text strings.Builder
	for i := range nodes {
		fmt.Fprintf(&text, emptyNode, fmt.Sprint("n", i))
	}
	const running = 3 * perRound
	parts := []*stowagev1.Part{partOf(t, withCatalogue(text.String())), partOf(t, pods(0, running))}
	for round := range rounds {
		change := pods(running+round*perRound, running+(round+1)*perRound)
		for i := range perRound {
			change.Removed = append(change.Removed, &stowagev1.Reference{Kind: "Pod", Name: fmt.Sprint("p", round*perRound+i)})
		}
		parts = append(parts, partOf(t, change))
	}
	opts := CallOptions{Cache: NewCache(1 << 30)}
	parallel.Each(2*(rounds+1), func(i int) {
		round, own := i/2, deployment("api", 5+i, "2")
		whole := withCatalogue(text.String() + own)
		proto.Merge(whole, pods(round*perRound, running+round*perRound))
		wantSamePlan(t, after(textRequest(own), parts[:2+round]...), whole, opts)
	})
}

func TestASharedCatalogueNeedsOnlyItsName(t *testing.T) {
	const catalogue = `---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata: {name: medium}
spec: {capacity: {cpu: 4, memory: 8Gi, pods: 20}, offerings: [{zone: a, price: 0.25}]}
`
	state := []Source{{Name: "catalogue.yaml", Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(catalogue)), nil }}}
	req := after(textRequest(deployment("web", 6, "1")), &stowagev1.Part{Name: "catalogue"})
	plan, err := startServer(t, Config{State: state, Share: []string{"catalogue"}}).client(t, clients.Options{}).Solve(t.Context(), req)
	if err != nil || plan.GetSummary().GetPricePerHour() != 0.5 {
		t.Errorf("got %v and %v", plan, err)
	}
	_, err = startServer(t, Config{State: state}).client(t, clients.Options{}).Solve(t.Context(), req)
	wantStatus(t, err, codes.InvalidArgument, "--share catalogue")
}
