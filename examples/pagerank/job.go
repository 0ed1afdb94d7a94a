package main

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/weftmr/weft/mrruntime/mr"
)

const (
	damping   = 0.85
	tolerance = 0.01
)

// message is either a page's own record, or a share of another page's rank.
type message struct {
	Own   bool
	Rank  float64
	Links []string
}

// One round. It writes each page, its rank, and its links.
var job = mr.New("pagerank", mr.Map(share), mr.Reduce(collect)).Reducers(mr.Auto)

func share(ctx *mr.Context, _ int64, line string, emit mr.Emit[string, message]) error {
	ranked, err := mr.Param[bool](ctx, "ranked")
	fields := strings.Fields(line)
	if err != nil || len(fields) == 0 {
		return err
	}
	page, rank, links := fields[0], 1.0, fields[1:]
	if ranked {
		if len(links) == 0 {
			return ctx.Skip(line, errors.New("no rank"))
		}
		if rank, err = strconv.ParseFloat(links[0], 64); err != nil {
			return ctx.Skip(line, err)
		}
		links = links[1:]
	}
	emit(page, message{Own: true, Rank: rank, Links: links})
	for _, link := range links {
		emit(link, message{Rank: rank / float64(len(links))})
	}
	return nil
}

func collect(ctx *mr.Context, page string, messages iter.Seq[message], emit mr.Emit[string, string]) error {
	var own message
	rank := 1 - damping
	for m := range messages {
		if m.Own {
			own.Rank, own.Links = m.Rank, append(own.Links, m.Links...)
		} else {
			rank += damping * m.Rank
		}
	}
	if math.Abs(rank-own.Rank) > tolerance {
		ctx.Counter("pagerank", "moved").Add(1)
	}
	emit(page, fmt.Sprintf("%.6f\t%s", rank, strings.Join(own.Links, " ")))
	return nil
}
