package plain

import (
	"net/url"
	"reflect"
	"testing"
)

type (
	tree struct {
		Leaves []int
		Twigs  []tree
	}
	bag    struct{ Items []string }
	forest struct {
		bag
		Trees  map[string]tree
		Grid   [2][]byte
		Boss   *tree
		None   []int
		Nobody *tree
		_      []int
	}
	withOpaque struct{ Home url.URL }
)

func newForest() forest {
	twig := func() tree { return tree{Leaves: []int{1}, Twigs: []tree{{Leaves: []int{2}}}} }
	return forest{bag: bag{[]string{"axe"}}, Trees: map[string]tree{"oak": twig()}, Grid: [2][]byte{{1}, {}}, Boss: new(twig())}
}

func TestACopySharesNothing(t *testing.T) {
	from, to := newForest(), forest{}
	if err := NewCopier[forest]().Copy(&to, &from); err != nil || !reflect.DeepEqual(to, from) {
		t.Fatalf("got %+v, %v", to, err)
	}
	to.Items[0], to.Grid[0][0], to.Boss.Twigs[0].Leaves[0], to.Trees["oak"].Twigs[0].Leaves[0] = "saw", 9, 9, 9
	to.Trees["elm"], to.Boss.Leaves = tree{}, nil
	if !reflect.DeepEqual(from, newForest()) {
		t.Errorf("the original became %+v", from)
	}
}

func TestAPartThatEncodesItselfIsCopiedThatWay(t *testing.T) {
	from, to := withOpaque{url.URL{Scheme: "game", Host: "lobby", User: url.User("me")}}, withOpaque{}
	if err := NewCopier[withOpaque]().Copy(&to, &from); err != nil || to.Home.String() != from.Home.String() || to.Home.User == from.Home.User {
		t.Errorf("got %+v, %v", to, err)
	}
}
